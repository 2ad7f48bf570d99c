package dev.tenon.sql;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.ConnectorSyntax;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Setting;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.spec.To;

/**
 * Parses the settings of the built-in file connector: {@code file: {path: orders.csv}}, or {@code file: orders.csv}.
 */
final class FileKind implements ConnectorSyntax.OfSource, ConnectorSyntax.OfSink {
    @Override
    public SourceKind kind() {
        return SourceKind.FILE;
    }

    @Override
    public From parseFrom(Setting settings) {
        return new From.File(path((Value) settings));
    }

    @Override
    public To parseTo(Setting settings, Plan plan) {
        String path = path((Value) settings);
        return path.equals("-") ? new To.Console() : new To.File(path);
    }

    static String path(Value settings) {
        return settings.isMapping() || settings.isAbsent()
                ? settings.mapping()
                        .allow("path")
                        .required("path", "orders.jsonl")
                        .path()
                : settings.path();
    }
}
