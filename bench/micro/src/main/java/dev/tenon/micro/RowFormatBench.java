package dev.tenon.micro;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.operator.Row;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.codec.RowLayout;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** An order's values to their stored bytes, and back. */
@State(Scope.Thread)
public class RowFormatBench {
    private final Row order = Sample.row(Sample.ORDERS, Sample.ORDER);
    private final long time = (Long)
            requireNonNull(order.values()[Sample.ORDERS.timeOf(Sample.ORDERS).orElseThrow()]);
    private final RowLayout layout =
            new RowLayout(IntStream.range(0, Sample.ORDERS.columns().size()).toArray(), order.values().length);
    private final ByteWriter out = new ByteWriter(64);
    private final byte[] stored = write().toArray();

    @Benchmark
    public ByteWriter write() {
        layout.write(out.clear(), order.values(), time);
        return out;
    }

    @Benchmark
    public Object read() {
        return layout.read(new ByteReader(stored), stored.length, time);
    }
}
