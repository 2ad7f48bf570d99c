package dev.tenon.micro;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Failures;
import dev.tenon.core.operator.BufferedRow;
import dev.tenon.core.operator.Row;
import dev.tenon.core.operator.StreamMatcher;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.Side;
import dev.tenon.core.time.Times;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** A payment arrives and meets its order, which has been found for it. */
@State(Scope.Thread)
public class JoinStepBench {
    private final StreamMatcher join =
            new StreamMatcher(Sample.PLAN.all(Join.class).get(0));
    private final Row payment = Sample.row(Sample.PAYMENTS, Sample.PAYMENT);
    private final List<BufferedRow> orders = List.of(new Unmatched(Sample.row(Sample.ORDERS, Sample.ORDER)));
    private final Failures failures = new Failures();

    @Benchmark
    public StreamMatcher.Fate match(Blackhole results) {
        StreamMatcher.Arrival arrival = requireNonNull(join.arrival(Side.RIGHT, payment, 0, failures));
        return join.meet(arrival, orders, Times.BEGINNING, failures, results::consume);
    }

    /** Forgets its matches, so that each call does the same. */
    private record Unmatched(Row row) implements BufferedRow {
        @Override
        public boolean matched() {
            return false;
        }

        @Override
        public void markMatched() {}
    }
}
