package dev.tenon.engine.work;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.format.ByteReader;
import dev.tenon.engine.format.ByteWriter;
import dev.tenon.engine.format.Layout;
import dev.tenon.engine.header.Definition;
import dev.tenon.engine.header.Ranges;
import dev.tenon.engine.header.Route;
import dev.tenon.engine.kept.Abort;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.engine.store.Store;
import dev.tenon.join.plan.Plan;
import dev.tenon.join.plan.Side;
import dev.tenon.join.step.Row;
import dev.tenon.join.time.Times;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * One shard's end of the traffic between shards. Rows leave in the commit that made them, and the commit that takes
 * them in records their numbers, so a parcel may come any number of times, in any order, by way of any replica.
 */
public final class HandOffs {
    private static final String MAP = "parcels";
    private static final int PARCEL_BYTES = 256 << 10;

    private final int here;
    private final List<Map<Side, Layout>> layouts = new ArrayList<>();
    private final Map<Integer, List<Handed>> leaving = new TreeMap<>();

    HandOffs(Plan plan, Definition definition, int here) {
        this.here = here;
        for (int join = 0; join < plan.joins().size(); join++) {
            layouts.add(Map.of(
                    Side.LEFT, definition.layout(plan, join, Side.LEFT),
                    Side.RIGHT, definition.layout(plan, join, Side.RIGHT)));
        }
    }

    void begin() {
        leaving.clear();
    }

    void send(int shard, Handed row) {
        leaving.computeIfAbsent(shard, unused -> new ArrayList<>()).add(row);
    }

    /** Packs and stores the rows that the transaction has sent. */
    public List<Parcel> dispatch(Transaction transaction) {
        if (leaving.isEmpty()) {
            return List.of();
        }
        List<Parcel> parcels = new ArrayList<>();
        ByteWriter out = new ByteWriter(1024);
        ByteWriter values = new ByteWriter(128);
        leaving.forEach((shard, rows) -> {
            for (int next = 0; next < rows.size(); ) {
                out.clear();
                int end = Math.min(rows.size(), next + Route.PARCEL_ROWS);
                while (next < end && out.size() < PARCEL_BYTES) {
                    pack(rows.get(next++), out, values);
                }
                transaction.hold(out.size());
                parcels.add(new Parcel(here, shard, transaction.header().route(shard).sent++, out.toArray()));
            }
        });
        leaving.clear();
        List<byte[]> fieldsAndValues = new ArrayList<>();
        parcels.forEach(
                parcel -> Collections.addAll(fieldsAndValues, field(parcel.to(), parcel.number()), parcel.bytes()));
        transaction.write(new Store.Put(MAP, fieldsAndValues));
        return parcels;
    }

    /** Adds the rows that have not arrived before; returns false if the transaction has no room for them all. */
    boolean open(Transaction transaction, List<Parcel> parcels, List<Handed> rows) {
        for (Parcel parcel : parcels) {
            Ranges received = transaction.header().route(parcel.from()).received;
            long first = parcel.number() * Route.PARCEL_ROWS;
            long end = first + Route.PARCEL_ROWS;
            long unseen = received.nextMissing(first);
            if (unseen >= end) {
                continue;
            }
            ByteReader in = new ByteReader(parcel.bytes());
            long number = first;
            for (; in.hasMore() && rows.size() < transaction.maxRows(); number++) {
                Handed row = unpack(in);
                if (number >= unseen) {
                    rows.add(row);
                }
            }
            if (number > unseen || !in.hasMore()) {
                received.add(first, in.hasMore() ? number : end);
            }
            if (in.hasMore()) {
                return false;
            }
        }
        return true;
    }

    /** Removes the parcels for a shard, up to the first that it awaits. */
    public void clear(Transaction transaction, int shard, long awaited) {
        Route route = transaction.header().route(shard);
        List<byte[]> fields = new ArrayList<>();
        for (; route.cleared < Math.min(awaited, route.sent); route.cleared++) {
            fields.add(field(shard, route.cleared));
        }
        if (!fields.isEmpty()) {
            transaction.write(new Store.Remove(MAP, fields));
        }
    }

    /** Those of the numbered parcels for a shard that are still stored. */
    public List<Parcel> read(Transaction transaction, Map<Integer, List<Long>> numbersByShard) {
        List<Parcel> parcels = new ArrayList<>();
        numbersByShard.forEach((shard, numbers) -> {
            Route route = transaction.header().route(shard);
            List<Long> stored =
                    numbers.stream().filter(number -> number >= route.cleared).toList();
            if (stored.isEmpty()) {
                return;
            }
            List<byte[]> fields =
                    stored.stream().map(number -> field(shard, number)).toList();
            transaction.request(new Store.Read(MAP, fields), values -> {
                for (int i = 0; i < stored.size(); i++) {
                    byte[] bytes = values.get(i);
                    if (bytes == null) {
                        throw new Abort(Abort.Reason.STATE_LOST, "rows on their way to another shard (" + MAP + ")");
                    }
                    parcels.add(new Parcel(here, shard, stored.get(i), bytes));
                }
            });
        });
        transaction.fetch();
        return parcels;
    }

    private void pack(Handed handed, ByteWriter out, ByteWriter values) {
        Row row = handed.row();
        layout(handed.join(), handed.side()).write(values.clear(), row.trace(), row.slots(), Times.BEGINNING);
        out.unsigned(handed.join() * 4L + (handed.side() == Side.RIGHT ? 2 : 0) + (row.unmatched() ? 1 : 0));
        out.eightBytes(row.id()).unsigned(values.size()).raw(values.array(), 0, values.size());
    }

    private Handed unpack(ByteReader in) {
        int tag = in.count();
        Side side = (tag & 2) == 0 ? Side.LEFT : Side.RIGHT;
        long id = in.eightBytes();
        int size = in.count();
        Row row = layout(tag / 4, side).readRow(in, in.position() + size, Times.BEGINNING, id, (tag & 1) != 0);
        return new Handed(tag / 4, side, row);
    }

    private Layout layout(int join, Side side) {
        return requireNonNull(layouts.get(join).get(side));
    }

    private static byte[] field(int shard, long number) {
        return new ByteWriter(24).unsigned(shard).unsigned(number).toArray();
    }
}
