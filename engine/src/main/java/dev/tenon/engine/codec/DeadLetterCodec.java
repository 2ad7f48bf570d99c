package dev.tenon.engine.codec;

import dev.tenon.engine.Output;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import java.util.List;
import java.util.OptionalLong;

/** Encodes the dead letters of one output batch: the time, the reason, and then the outputs as a batch. */
public final class DeadLetterCodec {
    /** A state of format 2 has bare batches, which start with 1. */
    private static final int WITH_REASON = 2;

    /** Outputs that became dead letters together. A state of format 2 kept neither the time nor the reason. */
    public record Entry(OptionalLong atMicros, String reason, List<Output> outputs) {}

    private DeadLetterCodec() {}

    public static byte[] encode(long atMicros, String reason, List<Output> outputs) {
        ByteWriter out = new ByteWriter(256).oneByte(WITH_REASON).signed(atMicros);
        return out.text(reason).sized(OutputBatchCodec.encode(outputs)).toArray();
    }

    public static Entry decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        return in.skipIf(WITH_REASON)
                ? new Entry(OptionalLong.of(in.signed()), in.text(), OutputBatchCodec.decode(in.sized()))
                : new Entry(OptionalLong.empty(), "the sink refused it", OutputBatchCodec.decode(bytes));
    }
}
