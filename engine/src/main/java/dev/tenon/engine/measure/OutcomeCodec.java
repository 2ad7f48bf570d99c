package dev.tenon.engine.measure;

import dev.tenon.core.operator.Digests;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Source;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.codec.ValueCodec;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The stored form of an {@link Outcome}. Values go by position, so only a plan with the same digest can read them. */
final class OutcomeCodec {
    /** Raise it when the form changes: earlier pages are then passed over. */
    private static final int FORMAT = 2;

    private static final int MAX_RAW_CHARACTERS = 1000;
    private static final int ARRIVED = 0;
    private static final int CANDIDATE = 1;
    private static final int UNMATCHED = 2;
    private static final int LOOKED_UP = 3;

    private final List<Scan> scans;
    private final long digest;

    OutcomeCodec(Plan plan) {
        this.scans = plan.all(Scan.class);
        StringBuilder shape = new StringBuilder().append(FORMAT);
        for (Scan scan : scans) {
            shape.append('\n').append(scan.feed().name()).append(scan.projection());
            shape.append(scan.filter() == null ? "" : scan.filter().signature());
            for (Column column : scan.feed().schema().columns()) {
                shape.append(" " + column.name() + " " + column.type().label());
            }
        }
        this.digest = Digests.of(shape.toString());
    }

    long digest() {
        return digest;
    }

    void write(ByteWriter out, Outcome outcome) {
        if (outcome instanceof Outcome.Arrived arrived) {
            write(out.oneByte(ARRIVED), arrived);
        } else if (outcome instanceof Outcome.AtJoin at) {
            out.oneByte(
                    at instanceof Outcome.LookedUp
                            ? LOOKED_UP
                            : at instanceof Outcome.Unmatched ? UNMATCHED : CANDIDATE);
            out.unsigned(at.join()).flag(at.side() == Side.LEFT);
            Row row = at.row();
            write(out.eightBytes(row.id()).flag(row.unmatched()), row.values());
            if (at instanceof Outcome.LookedUp lookedUp) {
                out.each(lookedUp.tableRows(), values -> write(out, values));
            }
        }
    }

    Outcome read(ByteReader in) {
        int kind = in.oneByte();
        if (kind == ARRIVED) {
            return readArrived(in);
        }
        int join = in.count();
        Side side = in.flag() ? Side.LEFT : Side.RIGHT;
        long id = in.eightBytes();
        boolean unmatched = in.flag();
        Row row = new Row(id, readValues(in), unmatched);
        return switch (kind) {
            case CANDIDATE -> new Outcome.Candidate(join, side, row);
            case UNMATCHED -> new Outcome.Unmatched(join, side, row);
            default -> new Outcome.LookedUp(join, row, in.each(() -> readValues(in)));
        };
    }

    private void write(ByteWriter out, Outcome.Arrived arrived) {
        int position = 0;
        while (!scans.get(position).reads(arrived.input().feed())) {
            position++;
        }
        out.unsigned(position).eightBytes(arrived.id());
        Origin origin = arrived.origin() instanceof Origin.Restored restored ? restored.original() : arrived.origin();
        if (origin instanceof Origin.Offset offset && offset.event() == null) {
            out.flag(true).text(offset.split().name()).flag(offset.isInFile()).signed(offset.offset());
        } else {
            out.flag(false).text(origin.id());
        }
        ValueCodec.write(out, arrived.lateAt().isPresent() ? arrived.lateAt().getAsLong() : null, 0);
        ValueCodec.write(out, arrived.reason(), 0);
        if (arrived.input() instanceof Input.StreamRow row) {
            write(out.flag(true), row.values());
        } else {
            String raw = ((Input.Unreadable) arrived.input()).raw();
            out.flag(false).text(raw.substring(0, Math.min(raw.length(), MAX_RAW_CHARACTERS)));
        }
    }

    private Outcome readArrived(ByteReader in) {
        Source source = (Source) scans.get(in.count()).feed();
        long id = in.eightBytes();
        Origin origin = in.flag()
                ? new Origin.Offset(new Split(in.text(), in.flag()), in.signed())
                : new Origin.Event("", in.text());
        OptionalLong lateAt =
                ValueCodec.read(in, 0) instanceof Long time ? OptionalLong.of(time) : OptionalLong.empty();
        String reason = (String) ValueCodec.read(in, 0);
        Input input = in.flag()
                ? new Input.StreamRow(source, origin, readValues(in), null)
                : new Input.Unreadable(source, origin, reason == null ? "" : reason, in.text());
        return new Outcome.Arrived(input, origin, id, lateAt, reason);
    }

    private static void write(ByteWriter out, @Nullable Object[] values) {
        out.unsigned(values.length);
        for (Object value : values) {
            ValueCodec.write(out, value, 0);
        }
    }

    private static @Nullable Object[] readValues(ByteReader in) {
        @Nullable Object[] values = new Object[in.count()];
        Arrays.setAll(values, column -> ValueCodec.read(in, 0));
        return values;
    }
}
