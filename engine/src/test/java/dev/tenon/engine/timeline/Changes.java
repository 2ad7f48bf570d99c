package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.change;
import static dev.tenon.engine.timeline.Event.micros;

import dev.tenon.core.spec.From;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import java.util.OptionalLong;

/** Changes of the table t whose times and positions are given apart. A row's values are its key and its id. */
final class Changes {
    static final From DATABASE = new FakeFrom(SourceKind.DATABASE, "shop/public.t");
    static final From TOPIC = new FakeFrom(SourceKind.LOG, "t");
    static final From EVENTS = new From.CloudEvents("t", null, null);
    static final From FILE = new From.File("t.csv");

    private Changes() {}

    static ChangeSource log(long position, double seconds) {
        return Event.at(position, micros(seconds));
    }

    static ChangeSource inTable(String table, ChangeSource source) {
        return new ChangeSource(table, source.position(), source.logTime(), source.readTime());
    }

    static TableChange.Upsert upsert(long key, String id, ChangeSource source, TableChange.Snapshot snapshot) {
        return new TableChange.Upsert(new Object[] {id, key, null, null}, source.logTime(), source, snapshot);
    }

    static Event put(long key, String id, ChangeSource source) {
        return change(upsert(key, id, source, TableChange.Snapshot.NO));
    }

    static Event read(long key, String id, ChangeSource source, TableChange.Snapshot mark) {
        return change(upsert(key, id, source, mark));
    }

    static Event remove(long key, ChangeSource source) {
        return change(new TableChange.Delete(new Object[] {null, key, null, null}, source.logTime(), source));
    }

    static TableChange.Upsert plain(long key, String id) {
        return upsert(key, id, ChangeSource.NONE, TableChange.Snapshot.PLAIN);
    }

    /** For a table that names ts as its time. */
    static TableChange.Upsert dated(
            long key, String id, double seconds, ChangeSource source, TableChange.Snapshot mark) {
        return new TableChange.Upsert(
                new Object[] {id, key, null, micros(seconds)}, OptionalLong.of(micros(seconds)), source, mark);
    }

    static Event loaded(long key, String id) {
        return change(upsert(key, id, ChangeSource.NONE, TableChange.Snapshot.LOADED));
    }

    static Event loadBegins(long id, double seconds) {
        return change(new TableChange.LoadBegins(id, OptionalLong.of(micros(seconds)), false));
    }

    static Event loadEnds(long id) {
        return change(new TableChange.LoadEnds(id));
    }

    static Event mark(long number) {
        return pipeline -> new Input.Mark(pipeline.tables().get(0), number);
    }

    static Event reached(long number) {
        return pipeline -> new Input.MarkReached(pipeline.tables().get(0), number);
    }

    static Origin event(String id) {
        return new Origin.Event("test", id);
    }

    static Origin record(int partition, long offset) {
        return new Origin.Offset(new Split("t-" + partition, false), offset);
    }

    /** A stream row that asks for a key. */
    static Event ask(String id, long key) {
        return Event.row(id, 0).key(key);
    }

    static String withTime(String file) {
        return file.replace("key: [k]", "key: [k], time: ts");
    }
}
