package dev.tenon.engine.measure;

import dev.tenon.core.time.Times;
import dev.tenon.state.Store;
import dev.tenon.state.header.CounterNames;
import dev.tenon.state.header.Header;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/**
 * Measures what one pipeline has cost in this process. The figures are stored with commits that are made anyway, so
 * that neither a quiet pipeline nor a status request writes anything.
 */
public final class CostMeter {
    private static final String PROCESSING = CounterNames.MEASURED + "p";
    private static final String READS = CounterNames.MEASURED + "r";
    private static final long CPU_EVERY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** Costs that are not in the state. */
    public record Unstored(Cost processing, Cost reads) {}

    private final ThreadLocal<Boolean> isReading = ThreadLocal.withInitial(() -> false);

    private Cost processing = Cost.NONE;
    private Cost reads = Cost.NONE;
    private long work;
    private long cpuDueNanos = System.nanoTime();

    /** The same store, with its calls counted here. */
    public Store around(Store store) {
        return new MeteredStore(store, this);
    }

    /** Counts what this thread does meanwhile as a read, apart from processing. */
    public <T> T asRead(Supplier<T> read) {
        if (isReading.get()) {
            return read.get();
        }
        long before = ProcessCpu.threadMicros();
        isReading.set(true);
        try {
            return read.get();
        } finally {
            long micros = ProcessCpu.threadMicros() - before;
            ProcessCpu.charge(micros);
            spent(new Cost(micros, 0, 0, 0));
            isReading.remove();
        }
    }

    /** Counts units of work, by which CPU time is shared out. An input or a store command is one unit. */
    public synchronized void worked(long units) {
        work += units;
        ProcessCpu.worked(units);
    }

    /** Adds what is unstored to a header that is about to be committed. If that fails, {@link #takeBack} the result. */
    public synchronized Unstored moveTo(Header header) {
        long now = System.nanoTime();
        if (now - cpuDueNanos >= 0) {
            cpuDueNanos = now + CPU_EVERY_NANOS;
            processing = processing.plus(new Cost(ProcessCpu.chargeFor(work), 0, 0, 0));
            work = 0;
        }
        Unstored moved = new Unstored(processing, reads);
        processing.addTo(header, PROCESSING);
        reads.addTo(header, READS);
        processing = Cost.NONE;
        reads = Cost.NONE;
        return moved;
    }

    public synchronized void takeBack(Unstored moved) {
        processing = processing.plus(moved.processing());
        reads = reads.plus(moved.reads());
    }

    synchronized void spent(Cost cost) {
        if (isReading.get()) {
            reads = reads.plus(cost);
        } else {
            processing = processing.plus(cost);
            worked(cost.commands());
        }
    }

    static Cost processing(Header header) {
        return Cost.storedIn(header, PROCESSING);
    }

    static Cost reads(Header header) {
        return Cost.storedIn(header, READS);
    }

    synchronized Cost unstoredReads() {
        return reads;
    }

    /**
     * Divides this process's CPU time among its pipelines, by the work that each has done. A clock for each thread
     * would miss what is shared: HTTP, parsing, the collector and the compiler.
     */
    private static final class ProcessCpu {
        private static final LongAdder UNCHARGED_WORK = new LongAdder();

        private static long chargedMicros;

        private ProcessCpu() {}

        static void worked(long units) {
            UNCHARGED_WORK.add(units);
        }

        /** Returns this work's share of the CPU time that has not been charged yet, and charges it. */
        static synchronized long chargeFor(long units) {
            long used = ProcessHandle.current()
                    .info()
                    .totalCpuDuration()
                    .map(Times::micros)
                    .orElse(0L);
            long share =
                    Math.round((double) Math.max(0, used - chargedMicros) * units / Math.max(1, UNCHARGED_WORK.sum()));
            UNCHARGED_WORK.add(-units);
            chargedMicros += share;
            return share;
        }

        /** Takes time that a thread has measured for itself out of what is divided. */
        static synchronized void charge(long micros) {
            chargedMicros += micros;
        }

        static long threadMicros() {
            ThreadMXBean threads = ManagementFactory.getThreadMXBean();
            return threads.isCurrentThreadCpuTimeSupported() ? threads.getCurrentThreadCpuTime() / 1000 : 0;
        }
    }
}
