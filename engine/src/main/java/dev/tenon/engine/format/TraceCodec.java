package dev.tenon.engine.format;

import dev.tenon.core.operator.Trace;

/** The stored form of a trace: 25 bytes. */
final class TraceCodec {
    private TraceCodec() {}

    static void write(ByteWriter out, Trace trace) {
        out.eightBytes(trace.high())
                .eightBytes(trace.low())
                .eightBytes(trace.parent())
                .oneByte(trace.flags());
    }

    static Trace read(ByteReader in) {
        return new Trace(in.eightBytes(), in.eightBytes(), in.eightBytes(), in.oneByte());
    }
}
