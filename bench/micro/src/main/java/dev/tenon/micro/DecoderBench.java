package dev.tenon.micro;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.JsonRecord;
import dev.tenon.engine.decode.RowDecoder;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** From an order's JSON to its values. */
@State(Scope.Thread)
public class DecoderBench {
    private final RowDecoder decoder = new RowDecoder(Sample.ORDERS.feed().schema());
    private final byte[] json = Sample.ORDER.getBytes(UTF_8);

    @Benchmark
    public Object decode() throws BadRow {
        return decoder.decode(JsonRecord.of(json), name -> null);
    }
}
