package dev.tenon.state.codec;

import dev.tenon.core.operator.Trace;

/** The stored form of a trace: 25 bytes. */
public final class TraceCodec {
    private TraceCodec() {}

    public static void write(ByteWriter out, Trace trace) {
        out.eightBytes(trace.high())
                .eightBytes(trace.low())
                .eightBytes(trace.parent())
                .oneByte(trace.flags());
    }

    public static Trace read(ByteReader in) {
        return new Trace(in.eightBytes(), in.eightBytes(), in.eightBytes(), in.oneByte());
    }
}
