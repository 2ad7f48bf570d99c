package dev.tenon.engine.timeline;

import static dev.tenon.state.ManualClock.SECOND;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import java.time.Instant;
import java.util.OptionalLong;

/** An input of a timeline. Every feed has the columns id, k, v and ts; times are seconds from one midnight. */
interface Event {
    long MIDNIGHT = Instant.parse("2020-01-01T00:00:00Z").getEpochSecond() * SECOND;

    Input to(Pipeline pipeline);

    static long micros(double seconds) {
        return MIDNIGHT + Math.round(seconds * SECOND);
    }

    /** A row of the source that its id starts with, such as a1 of a, with the key 1. */
    static StreamRow row(String id, double seconds) {
        return new StreamRow(id, 1L, null, micros(seconds), new Origin.Event("test", id));
    }

    static Event end(String feed) {
        return pipeline -> new Input.End(pipeline.feed(feed).orElseThrow());
    }

    /** A change to the table t. Debezium may give many changes one id. */
    static Event change(TableChange change) {
        return change(new Origin.Event("db", "same"), change);
    }

    static Event change(Origin origin, TableChange change) {
        return pipeline -> new Input.Change((Table) pipeline.feed("t").orElseThrow(), origin, change);
    }

    static TableChange.Upsert version(
            long key, String id, Object value, long micros, long position, TableChange.Snapshot snapshot) {
        return new TableChange.Upsert(
                new Object[] {id, key, value, null}, OptionalLong.of(micros), at(position, micros), snapshot);
    }

    static ChangeSource at(long position, long micros) {
        return ChangeSource.at(new LogPosition(0, position, 0), OptionalLong.of(micros));
    }

    static Event snapshot(long key, String id, double seconds) {
        return change(version(key, id, null, micros(seconds), 0, TableChange.Snapshot.ROW));
    }

    static Event ready() {
        return change(new TableChange.SnapshotComplete());
    }

    static Event update(long key, String id, double seconds) {
        return update(key, id, null, seconds);
    }

    static Event update(long key, String id, Object value, double seconds) {
        return change(version(key, id, value, micros(seconds), (long) seconds, TableChange.Snapshot.NO));
    }

    static Event delete(long key, long seconds) {
        return change(new TableChange.Delete(
                new Object[] {null, key, null, null},
                OptionalLong.of(micros((double) seconds)),
                at(seconds, micros((double) seconds))));
    }

    static Event truncate(long seconds) {
        return change(new TableChange.Truncate(at(seconds, micros((double) seconds))));
    }

    static Event heartbeat(double seconds) {
        return change(new TableChange.Heartbeat(micros(seconds)));
    }

    record StreamRow(String id, Object k, String v, Long ts, Origin origin) implements Event {
        StreamRow key(Object key) {
            return new StreamRow(id, key, v, ts, origin);
        }

        StreamRow value(String value) {
            return new StreamRow(id, k, value, ts, origin);
        }

        StreamRow time(Long micros) {
            return new StreamRow(id, k, v, micros, origin);
        }

        StreamRow onLine(long line) {
            return new StreamRow(id, k, v, ts, new Origin.Offset(new Split("file", true), line));
        }

        StreamRow inPartition(String name, long offset) {
            return new StreamRow(id, k, v, ts, new Origin.Offset(new Split(name, false), offset));
        }

        @Override
        public Input to(Pipeline pipeline) {
            return new Input.StreamRow(
                    (Source) pipeline.feed(id.substring(0, 1)).orElseThrow(),
                    origin,
                    new Object[] {id, k, v, ts},
                    null);
        }
    }
}
