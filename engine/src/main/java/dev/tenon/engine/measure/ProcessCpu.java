package dev.tenon.engine.measure;

import dev.tenon.core.time.Times;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.atomic.LongAdder;

/**
 * Divides this process's CPU time among its pipelines, by the work that each has done. A clock for each thread would
 * miss what is shared: HTTP, parsing, the collector and the compiler.
 */
final class ProcessCpu {
    private static final LongAdder UNPAID_WORK = new LongAdder();

    private static long chargedMicros;

    private ProcessCpu() {}

    static void worked(long units) {
        UNPAID_WORK.add(units);
    }

    /** Returns this work's share of the CPU time that has not been charged yet, and charges it. */
    static synchronized long chargeFor(long units) {
        long used = ProcessHandle.current()
                .info()
                .totalCpuDuration()
                .map(Times::micros)
                .orElse(0L);
        long share = Math.round((double) Math.max(0, used - chargedMicros) * units / Math.max(1, UNPAID_WORK.sum()));
        UNPAID_WORK.add(-units);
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
