package dev.tenon.bench.peers;

import dev.tenon.bench.Usage;
import dev.tenon.bench.peers.Measurement.Figure;
import dev.tenon.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Adds to what a process has used what its Redis has, if it has one. */
record Meter(@Nullable RedisServer redis, @Nullable Path log) implements AutoCloseable {
    static Meter alone() {
        return new Meter(null, null);
    }

    /** Starts a Redis with an append-only file for the command. Its command statistics end up beside the log. */
    static Meter withRedis(ProcessBuilder command, Path log) {
        RedisServer redis = RedisServer.local("--appendonly", "yes");
        command.environment().put("TENON_REDIS", redis.url());
        return new Meter(redis, log.resolveSibling(log.getFileName() + ".redis"));
    }

    double cpuSeconds(Usage process) throws IOException {
        return process.cpuSeconds()
                + (redis == null ? 0 : Usage.of(redis.process(), 0).cpuSeconds());
    }

    Measurement read(Measurement run, Usage process, long events) throws IOException {
        double cpuSeconds = process.cpuSeconds();
        double megabytes = process.residentMegabytes();
        if (redis != null) {
            double redisSeconds = Usage.cpuSecondsOf(redis);
            double redisMegabytes = Usage.of(redis.process(), 0).residentMegabytes();
            run = run.with(Figure.REDIS_CPU_SECONDS, redisSeconds).with(Figure.REDIS_RESIDENT_MB, redisMegabytes);
            cpuSeconds += redisSeconds;
            megabytes += redisMegabytes;
        }
        return run.with(Figure.EVENTS_PER_CPU_SECOND, events / cpuSeconds)
                .with(Figure.CPU_SECONDS, cpuSeconds)
                .with(Figure.WALL_SECONDS, process.wallSeconds())
                .with(Figure.RESIDENT_MB, megabytes);
    }

    @Override
    public void close() throws IOException {
        if (redis != null && log != null) {
            try (RedisServer ending = redis) {
                Files.writeString(log, ending.cli("INFO", "commandstats") + ending.cli("INFO", "stats"));
            }
        }
    }
}
