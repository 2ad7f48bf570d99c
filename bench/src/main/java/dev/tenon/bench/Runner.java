package dev.tenon.bench;

import dev.tenon.testkit.Child;
import dev.tenon.testkit.Project;
import dev.tenon.testkit.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;

/** Runs {@code bin/tenon run} over a workload, checks its results, and says what it cost. */
record Runner(Workload workload, String javaOptions) {
    private static final String LAUNCHER = Project.root().resolve("bin/tenon").toString();

    /** The shell's {@code times} is the portable way to learn the CPU time of a process that has ended. */
    private static final String TIMED = "\"$@\"; status=$?; times >times; exit $status";

    private static final Pattern MINUTES_AND_SECONDS = Pattern.compile("(\\d+)m([\\d.,]+)s");

    Runner(Workload workload) {
        this(workload, "");
    }

    Cost inMemory(Query query) throws IOException {
        return checked(query, timed("run", run(query)));
    }

    Cost onRedis(Query query) throws IOException {
        return checked(query, timedOnRedis("run", run(query)));
    }

    /** Like {@link #timed}, with a Redis of its own, whose cost is added. */
    Cost timedOnRedis(String name, ProcessBuilder builder) throws IOException {
        try (RedisServer redis = RedisServer.local("--appendonly", "yes")) {
            double before = Usage.cpuSecondsOf(redis);
            builder.command().addAll(List.of("--redis", redis.url()));
            return timed(name, builder).plus(new Cost(0, Usage.cpuSecondsOf(redis) - before, 0));
        }
    }

    /** The launcher with these arguments; its output goes to NAME.out and NAME.err in the workload's folder. */
    ProcessBuilder tenon(String name, String... arguments) {
        ProcessBuilder builder = new ProcessBuilder(LAUNCHER)
                .directory(workload.folder().toFile())
                .redirectOutput(workload.folder().resolve(name + ".out").toFile())
                .redirectError(workload.folder().resolve(name + ".err").toFile());
        builder.command().addAll(List.of(arguments));
        builder.environment().keySet().removeAll(List.of("TENON_REDIS", "K_SINK"));
        builder.environment().merge("TENON_JAVA_OPTS", javaOptions, (users, ours) -> users + " " + ours);
        return builder;
    }

    IllegalStateException failureOf(String name) {
        try {
            return new IllegalStateException("tenon " + name + " failed:\n"
                    + Files.readString(workload.folder().resolve(name + ".err")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private ProcessBuilder run(Query query) throws IOException {
        ProcessBuilder builder =
                tenon("run", "run", workload.pipelineOverFiles(query).toString());

        query.sources()
                .forEach(source -> builder.command().addAll(List.of("--input", source + "=" + workload.file(source))));
        return builder;
    }

    private Cost checked(Query query, Cost cost) throws IOException {
        query.check(workload.folder().resolve("run.out"), workload);
        return cost;
    }

    /** Runs to its end what {@link #tenon} gave for this name. */
    Cost timed(String name, ProcessBuilder builder) throws IOException {
        builder.command().addAll(0, List.of("sh", "-c", TIMED, "sh"));
        long started = System.nanoTime();
        try (Child child = Child.start(builder)) {
            if (child.process().onExit().join().exitValue() != 0) {
                throw failureOf(name);
            }
        }
        double wallSeconds = (System.nanoTime() - started) / 1e9;
        String childrenTimes =
                Files.readAllLines(workload.folder().resolve("times")).get(1);
        double cpuSeconds = MINUTES_AND_SECONDS
                .matcher(childrenTimes)
                .results()
                .mapToDouble(time -> Integer.parseInt(time.group(1)) * 60.0
                        + Double.parseDouble(time.group(2).replace(',', '.')))
                .sum();
        return new Cost(cpuSeconds, 0, wallSeconds);
    }
}
