package dev.tenon.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** What a process has cost since its exec. */
record Start(double cpuSeconds, double wallSeconds, double residentMegabytes) {
    /** Linux reports CPU time in these, whatever its timer's rate. */
    private static final double TICKS_PER_SECOND = 100;

    /** Of a process that still runs, with the children that it has waited for, such as the launcher's. */
    static Start of(Process process, long startedNanos) throws IOException {
        double wallSeconds = (System.nanoTime() - startedNanos) / 1e9;
        Path proc = Path.of("/proc/" + process.pid());
        String stat = Files.readString(proc.resolve("stat"));
        List<String> fromState =
                List.of(stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1));
        // utime, stime, cutime and cstime
        long ticks =
                fromState.subList(11, 15).stream().mapToLong(Long::parseLong).sum();
        long peakKibibytes = Files.readAllLines(proc.resolve("status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .findFirst()
                .orElseThrow();
        return new Start(ticks / TICKS_PER_SECOND, wallSeconds, peakKibibytes * 1024 / 1e6);
    }

    /** Of each measure by itself. */
    static Start median(List<Start> starts) {
        return new Start(
                median(starts, Start::cpuSeconds),
                median(starts, Start::wallSeconds),
                median(starts, Start::residentMegabytes));
    }

    static <T> double median(List<T> runs, ToDoubleFunction<T> measure) {
        return runs.stream().mapToDouble(measure).sorted().toArray()[runs.size() / 2];
    }
}
