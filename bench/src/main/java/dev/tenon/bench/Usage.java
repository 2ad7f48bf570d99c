package dev.tenon.bench;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** What a process has cost since its exec. */
public record Usage(double cpuSeconds, double wallSeconds, double residentMegabytes) {
    /** Linux reports CPU time in these, whatever its timer's rate. */
    private static final double TICKS_PER_SECOND = 100;

    /** Of a process that still runs, with the children that it has waited for, such as the launcher's. */
    public static Usage of(ProcessHandle process, long startedNanos) throws IOException {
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
        // Both figures can only be too low: ticks are rounded down, and threads that have ended are no longer listed.
        double cpuSeconds = Math.max(ticks / TICKS_PER_SECOND, nanosOfLiveThreads(proc) / 1e9);
        return new Usage(cpuSeconds, wallSeconds, peakKibibytes * 1024 / 1e6);
    }

    private static long nanosOfLiveThreads(Path proc) throws IOException {
        long nanos = 0;
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(proc.resolve("task"))) {
            for (Path thread : threads) {
                nanos += nanosOf(thread);
            }
        }
        return nanos;
    }

    private static long nanosOf(Path thread) {
        try {
            return Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ", -1)[0]);
        } catch (IOException hasEnded) {
            return 0;
        }
    }

    /** With its children, which rewrite the append-only file and are counted only once they have ended. */
    public static double cpuSecondsOf(RedisServer redis) {
        Await.until(
                "Redis has rewritten its append-only file",
                () -> redis.info("aof_rewrite_in_progress").equals("0"));
        return Stream.of("user", "sys", "user_children", "sys_children")
                .mapToDouble(part -> Double.parseDouble(redis.info("used_cpu_" + part)))
                .sum();
    }

    /** Of each measure by itself. */
    static Usage median(List<Usage> starts) {
        return new Usage(
                median(starts, Usage::cpuSeconds),
                median(starts, Usage::wallSeconds),
                median(starts, Usage::residentMegabytes));
    }

    public static <T> double median(List<T> runs, ToDoubleFunction<T> measure) {
        return runs.stream().mapToDouble(measure).sorted().toArray()[runs.size() / 2];
    }
}
