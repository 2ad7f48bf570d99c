package dev.tenon.sql;

import dev.tenon.join.plan.Plan;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.To;

/** {@code file: {path: orders.csv}}, or just {@code file: orders.csv}. */
final class FileKind implements FromReader, ToReader {
    @Override
    public From from(Value settings) {
        return new From.File(path(settings));
    }

    @Override
    public To to(Value settings, Plan plan) {
        String path = path(settings);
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
