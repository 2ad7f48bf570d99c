package dev.tenon.cdc.embedded;

import dev.tenon.cdc.Capture;
import dev.tenon.cdc.DatabaseError;
import dev.tenon.cdc.Databases;
import dev.tenon.engine.run.Pump;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.TableShape;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Databases by way of JDBC and Debezium's embedded engine. */
public final class EmbeddedDatabases implements Databases {
    @Override
    public TableShape shape(From.Database table) {
        try (Sql sql = Sql.connect(table.address(), table.options())) {
            return Catalog.shape(sql, table).orElseThrow(() -> DatabaseError.lasting(Catalog.missing(table)));
        }
    }

    @Override
    public List<String> sample(From.Database table, int maxRows) {
        try (Sql sql = Sql.connect(table.address(), table.options())) {
            TableShape shape =
                    Catalog.shape(sql, table).orElseThrow(() -> DatabaseError.lasting(Catalog.missing(table)));
            return Sampler.rows(sql, table, shape, maxRows);
        }
    }

    @Override
    public List<String> problems(Capture capture, Supplier<Map<String, String>> notes) {
        try (Log log = Log.open(capture, "")) {
            return Progress.problems(capture, notes, log);
        }
    }

    @Override
    public Pump pump(Capture capture, Mode mode, Consumer<String> warn) {
        return new CapturePump(capture, mode, warn);
    }

    @Override
    public List<String> leftovers(Capture capture) {
        try (Log log = Log.open(capture, "")) {
            return log.leftovers();
        }
    }

    @Override
    public void remove(Capture capture) {
        try (Log log = Log.open(capture, "")) {
            log.remove();
        }
    }
}
