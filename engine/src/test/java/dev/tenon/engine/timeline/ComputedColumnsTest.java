package dev.tenon.engine.timeline;

import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Status;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class ComputedColumnsTest extends UnshardedAndSharded {
    private static final String FILE = """
            sources:
              a: {columns: {k: long, share: {type: double, expr: 6 / k}}}
            tables:
              t: {columns: {k: long, share: {type: double, expr: 6 / k}}, key: k}
            query: SELECT a.k, a.share, t.share FROM a LEFT JOIN t ON t.k = a.k
            """;

    private static Event row(String id, Long k) {
        return pipeline -> new Input.StreamRow(
                pipeline.sources().get(0), new Origin.Event("/s", id), new Object[] {k, null}, null);
    }

    @Test
    void aFailureCountsOnceAndAPlainNullNotAtAll() {
        Event change = pipeline -> new Input.Change(
                pipeline.tables().get(0),
                new Origin.Event("/db", "c"),
                new TableChange.Upsert(
                        new Object[] {0L, null}, OptionalLong.of(1), Event.at(1, 1), TableChange.Snapshot.NO));
        timeline(FILE)
                .send(row("zero", 0L), row("zero", 0L), row("null", null))
                .expectStatus(Status::expressionFailures, 1)
                .send(change)
                .send(change)
                .crashAndRestart()
                .expectStatus(Status::expressionFailures, 2);
    }
}
