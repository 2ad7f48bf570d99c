package dev.tenon.core.spec;

import dev.tenon.core.plan.Plan;

/** Parses the built-in file connector's settings: {@code file: {path: orders.csv}}, or {@code file: orders.csv}. */
public class FileKind implements ConnectorSyntax.OfSource, ConnectorSyntax.OfSink {
    @Override
    public SourceKind kind() {
        return SourceKind.FILE;
    }

    @Override
    public From parseFrom(Setting settings) {
        return new From.File(path(settings));
    }

    @Override
    public To parseTo(Setting settings, Plan plan) {
        String path = path(settings);
        return path.equals("-") ? new To.Console() : new To.File(path);
    }

    private static String path(Setting settings) {
        return settings.hasKeys()
                ? settings.mapping()
                        .allow("path")
                        .required("path", "orders.jsonl")
                        .path()
                : settings.path();
    }
}
