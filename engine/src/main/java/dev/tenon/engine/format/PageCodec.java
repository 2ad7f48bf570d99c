package dev.tenon.engine.format;

import dev.tenon.engine.Output;
import dev.tenon.engine.Refusal;
import dev.tenon.join.step.Trace;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/** The stored form of a page of the outbox. */
public final class PageCodec {
    private static final int FORMAT = 1;
    private static final int RESULT = 0;
    private static final int LATE = 1;
    private static final int REJECTED = 2;
    private static final int ARCHIVED = 3;
    private static final int EXPECTATION = 4;
    private static final int KIND_BITS = 0x07;
    private static final int HAS_TIME = 0x08;
    private static final int HAS_KEY = 0x10;
    private static final int HAS_TRACE = 0x20;

    private PageCodec() {}

    public static byte[] encode(List<Output> outputs) {
        int size = 16;
        for (Output output : outputs) {
            size += output.json().length + (output.key() == null ? 0 : output.key().length) + 24;
        }
        ByteWriter out = new ByteWriter(size).oneByte(FORMAT);
        for (Output output : outputs) {
            int kind = switch (output.kind()) {
                case RESULT -> RESULT;
                case LATE -> LATE;
                case REJECTED -> REJECTED;
                case ARCHIVED -> ARCHIVED;
                case EXPECTATION -> EXPECTATION;
            };
            boolean hasTime = output.timeMicros().isPresent();
            byte[] key = output.key();
            Trace trace = output.trace();
            out.oneByte(kind | (hasTime ? HAS_TIME : 0) | (key == null ? 0 : HAS_KEY) | (trace == null ? 0 : HAS_TRACE))
                    .eightBytes(output.digest());
            if (hasTime) {
                out.eightBytes(output.timeMicros().getAsLong());
            }
            out.sized(output.json());
            if (key != null) {
                out.sized(key);
            }
            if (trace != null) {
                TraceCodec.write(out, trace);
            }
        }
        return out.toArray();
    }

    public static List<Output> decode(byte[] page) {
        ByteReader in = new ByteReader(page);
        if (in.oneByte() != FORMAT) {
            throw new Refusal(Refusal.Reason.STOPPED, "the outbox was written by a later Tenon; run that version");
        }
        List<Output> outputs = new ArrayList<>();
        while (in.hasMore()) {
            int tag = in.oneByte();
            Output.Kind kind = switch (tag & KIND_BITS) {
                case RESULT -> Output.Kind.RESULT;
                case LATE -> Output.Kind.LATE;
                case REJECTED -> Output.Kind.REJECTED;
                case ARCHIVED -> Output.Kind.ARCHIVED;
                case EXPECTATION -> Output.Kind.EXPECTATION;
                default -> throw new IllegalStateException("unknown output tag " + tag);
            };
            long digest = in.eightBytes();
            OptionalLong time = (tag & HAS_TIME) != 0 ? OptionalLong.of(in.eightBytes()) : OptionalLong.empty();
            byte[] json = in.sized();
            byte[] key = (tag & HAS_KEY) != 0 ? in.sized() : null;
            outputs.add(new Output(kind, digest, time, json, key, (tag & HAS_TRACE) != 0 ? TraceCodec.read(in) : null));
        }
        return outputs;
    }
}
