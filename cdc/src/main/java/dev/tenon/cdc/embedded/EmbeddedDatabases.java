package dev.tenon.cdc.embedded;

import dev.tenon.cdc.Capture;
import dev.tenon.cdc.DatabaseError;
import dev.tenon.cdc.DatabaseTable;
import dev.tenon.cdc.Databases;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.spec.TableShape;
import dev.tenon.engine.connector.ExternalResource;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.SourceReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Implements {@link Databases} with JDBC and embedded Debezium connectors. */
public final class EmbeddedDatabases implements Databases {
    @Override
    public TableShape shape(DatabaseTable table) {
        try (SqlConnection sql = SqlConnection.connect(table.address(), table.options())) {
            return DatabaseCatalog.shape(sql, table)
                    .orElseThrow(() -> DatabaseError.lasting(DatabaseCatalog.missing(table)));
        }
    }

    @Override
    public List<String> sample(DatabaseTable table, int maxRows) {
        try (SqlConnection sql = SqlConnection.connect(table.address(), table.options())) {
            TableShape shape = DatabaseCatalog.shape(sql, table)
                    .orElseThrow(() -> DatabaseError.lasting(DatabaseCatalog.missing(table)));
            return TableSampler.rows(sql, table, shape, maxRows);
        }
    }

    @Override
    public List<String> problems(Capture capture, Supplier<Map<String, String>> checkpoint) {
        try (DatabaseLog log = DatabaseLog.open(capture, "")) {
            Inspection inspection = log.inspect();
            List<String> problems =
                    new ArrayList<>(CapturedFeeds.problemsOfState(capture, new CaptureCheckpoint(checkpoint.get())));
            inspection.problems().stream().map(CaptureProblem::text).distinct().forEach(problems::add);
            if (!problems.isEmpty()) {
                return problems;
            }
            for (Feed feed : capture.feeds()) {
                if (feed instanceof Table table
                        && KeyCheck.of(table, inspection.of(table), log, () -> {})
                                .hasSecondRows()) {
                    problems.add(KeyCheck.problem(table, inspection.of(table)));
                }
            }
            // A gap is a problem only for a source, since a table recovers with a new snapshot.
            if (capture.feeds().stream().anyMatch(Source.class::isInstance)) {
                log.gap(() -> new CaptureCheckpoint(checkpoint.get()))
                        .ifPresent(
                                cause -> problems.add(
                                        cause
                                                + ", so a source would miss rows; to read its table again, stop the replicas and run:\n  tenon reset PIPELINE --yes"));
            }
            return problems;
        }
    }

    @Override
    public SourceReader reader(Capture capture, ReaderSetup setup) {
        return new CaptureReader(capture, setup);
    }

    @Override
    public ExternalResource.Leftovers leftovers(Capture capture, Map<String, String> checkpoint) {
        try (DatabaseLog log = DatabaseLog.open(capture, "")) {
            return log.leftovers(new CaptureCheckpoint(checkpoint));
        }
    }

    @Override
    public void remove(Capture capture, Map<String, String> checkpoint) {
        try (DatabaseLog log = DatabaseLog.open(capture, "")) {
            log.remove(new CaptureCheckpoint(checkpoint));
        }
    }
}
