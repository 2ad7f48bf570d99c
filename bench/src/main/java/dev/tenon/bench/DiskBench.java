package dev.tenon.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.util.Base64;
import java.util.BitSet;
import java.util.SplittableRandom;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * {@code make bench-disk}: a state of several times Kvrocks's memory, beside the same on Redis. All orders are kept
 * before the first payment comes, and Tenon's heap holds few of them, so the payments' partners are read back.
 */
public final class DiskBench {
    private static final long MB = 1 << 20;
    private static final int NOTE_BYTES = 500;
    private static final int PAID_ONE_IN = 10;
    private static final int TIMES_THE_CAP = 4;
    private static final long START_MILLIS = 1_700_000_000_000L;
    private static final String PIPELINE = """
            name: disk
            sources:
              orders: {columns: {id: long, note: string, ts: timestamp}, time: ts, watermark: 0s, from: {file: orders.jsonl}}
              payments: {columns: {id: long, ts: timestamp}, time: ts, watermark: 0s, from: {file: payments.jsonl}}
            query: SELECT o.id, o.note FROM orders o JOIN payments p ON p.id = o.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL 7 DAYS
            """;

    private DiskBench() {}

    public static void main(String[] arguments) throws IOException {
        long capMegabytes = Long.parseLong(arguments[0]);
        Workload workload = generate((int) (TIMES_THE_CAP * capMegabytes * MB / NOTE_BYTES));
        Table.heading(workload);
        long redisPeak;
        try (RedisServer redis = RedisServer.local("--appendonly", "yes")) {
            Cost cost = run(workload, redis);
            Table.row("Redis", workload, cost.plus(new Cost(0, Usage.cpuSecondsOf(redis), 0)));
            redisPeak = Long.parseLong(redis.info("used_memory_peak")) / MB;
        }
        try (RedisServer kvrocks = RedisServer.kvrocks(
                "--rocksdb.block_cache_size", String.valueOf(capMegabytes / 10),
                "--rocksdb.write_buffer_size", String.valueOf(capMegabytes / 10),
                "--rocksdb.max_write_buffer_number", "2",
                "--rocksdb.wal_ttl_seconds", "0",
                "--rocksdb.wal_size_limit_mb", "0")) {
            AtomicLong onDisk = new AtomicLong();
            ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();
            Future<?> watching = watcher.scheduleWithFixedDelay(
                    () -> onDisk.accumulateAndGet(
                            Long.parseLong(kvrocks.info("used_db_size").split(" ", -1)[0]), Math::max),
                    0,
                    1,
                    TimeUnit.SECONDS);
            Cost cost;
            try {
                cost = run(workload, kvrocks);
            } finally {
                watching.cancel(false);
                watcher.shutdown();
            }
            Usage usage = Usage.of(kvrocks.process(), System.nanoTime());
            Table.row("Kvrocks", workload, cost.plus(new Cost(0, usage.cpuSeconds(), 0)));
            double resident = usage.residentMegabytes() * 1e6 / MB;
            Table.say(
                    "%nRedis used %d MB at most. Kvrocks kept %d MB on disk, with %.0f MB resident at most; its cap is %d MB.",
                    redisPeak, onDisk.get() / MB, resident, capMegabytes);
            if (resident > capMegabytes || onDisk.get() < TIMES_THE_CAP * capMegabytes * MB) {
                throw new IllegalStateException(
                        "Kvrocks did not keep " + TIMES_THE_CAP + " times its cap within that cap");
            }
        }
    }

    private static Workload generate(int orders) throws IOException {
        Workload workload = new Workload(Scratch.folder("disk"), orders, orders / PAID_ONE_IN);
        Files.writeString(workload.folder().resolve("disk.yaml"), PIPELINE);
        try (Writer out = Files.newBufferedWriter(workload.file("orders"))) {
            for (int id = 0; id < orders; id++) {
                out.write("{\"id\":" + id + ",\"note\":\"" + noteOf(id) + "\",\"ts\":" + (START_MILLIS + id) + "}\n");
            }
        }
        try (Writer out = Files.newBufferedWriter(workload.file("payments"))) {
            for (int number = 0; number < workload.payments(); number++) {
                // A prime step visits each once, in no order that a cache could follow.
                long id = number * 2_147_483_647L % workload.payments() * PAID_ONE_IN;
                out.write("{\"id\":" + id + ",\"ts\":" + (START_MILLIS + orders + number) + "}\n");
            }
        }
        return workload;
    }

    private static String noteOf(int id) {
        byte[] bytes = new byte[NOTE_BYTES / 4 * 3];
        new SplittableRandom(id).nextBytes(bytes);
        return Base64.getUrlEncoder().encodeToString(bytes);
    }

    private static Cost run(Workload workload, RedisServer server) throws IOException {
        Runner runner = new Runner(workload, "-Xmx256m");
        Cost cost = runner.timed("run", runner.tenon("run", "run", "disk.yaml", "--redis", server.url()));
        BitSet seen = new BitSet();
        ObjectMapper json = new ObjectMapper();
        try (BufferedReader results = Files.newBufferedReader(workload.folder().resolve("run.out"))) {
            for (String line = results.readLine(); line != null; line = results.readLine()) {
                JsonNode row = json.readTree(line);
                int id = row.required("id").intValue();
                if (id % PAID_ONE_IN != 0 || !row.required("note").asText().equals(noteOf(id))) {
                    throw new IllegalStateException("a wrong row: " + line);
                }
                seen.set(id);
            }
        }
        if (seen.cardinality() != workload.payments()) {
            throw new IllegalStateException("%d rows, not %d".formatted(seen.cardinality(), workload.payments()));
        }
        return cost;
    }
}
