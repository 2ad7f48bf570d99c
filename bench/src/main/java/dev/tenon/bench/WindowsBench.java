package dev.tenon.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * {@code make bench-windows}: whether ten times the rows cost ten times as much in windows, in a small heap.
 *
 * <p>The keys take turns, and a round of all of them lasts ten seconds. After every five rounds there is a pause, which
 * ends each key's session.
 */
public final class WindowsBench {
    private static final int KEYS = 100_000;
    private static final int ROUNDS_IN_A_SESSION = 5;
    private static final int ROWS_REVERSED = 1000;
    private static final long SECOND = 1_000_000;
    private static final long FIRST_MICROS = 1_700_000_040 * SECOND;
    private static final long SIZE_MICROS = 60 * SECOND;
    private static final long SLIDE_MICROS = 20 * SECOND;
    private static final long GAP_MICROS = 15 * SECOND;

    private static final String PIPELINE = """
            name: bench
            sources:
              events: {columns: {k: long, v: long, ts: timestamp(micros)}, time: ts, watermark: 1s}
            query: |
              SELECT k, UNIX_MICROS(window_start) AS since, UNIX_MICROS(window_end) AS until, COUNT(*) AS n, SUM(v) AS total
              FROM TABLE(%s) GROUP BY k, window_start, window_end
            """;

    private enum Form {
        HOPPING("HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '60' SECOND)"),
        SESSIONS("SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '15' SECOND)");

        private final String table;

        Form(String table) {
            this.table = table;
        }
    }

    private WindowsBench() {}

    public static void main(String[] arguments) throws IOException {
        int rows = Integer.parseInt(arguments[0]);
        String heap = arguments[1];
        Workload small = generate(rows / 10);
        Workload large = generate(rows);
        Table.say("%,d keys, on Redis, heap %s. Every row of every run is checked.%n", KEYS, heap);
        Table.say("%-24s %14s %11s %11s %8s", "", "events/CPU-s", "Tenon CPU-s", "Redis CPU-s", "wall s");
        for (Form form : Form.values()) {
            double ofSmall = run(form, small, heap).cpuSeconds();
            double ofLarge = run(form, large, heap).cpuSeconds();
            Table.say("ten times the rows cost %.1f times as much%n", ofLarge / ofSmall);
        }
    }

    private static long timeOf(int row) {
        return FIRST_MICROS + row * (10 * SECOND / KEYS) + row / (KEYS * ROUNDS_IN_A_SESSION) * (30 * SECOND);
    }

    private static long valueOf(int row) {
        return row % 997;
    }

    private static Workload generate(int rows) throws IOException {
        Workload workload = new Workload(Scratch.folder("bench"), rows, 0);
        try (Writer out = Files.newBufferedWriter(workload.file("events"))) {
            for (int first = 0; first < rows; first += ROWS_REVERSED) {
                for (int row = Math.min(rows, first + ROWS_REVERSED) - 1; row >= first; row--) {
                    out.write("{\"k\":" + row % KEYS + ",\"v\":" + valueOf(row) + ",\"ts\":" + timeOf(row) + "}\n");
                }
            }
        }
        return workload;
    }

    private static Cost run(Form form, Workload workload, String heap) throws IOException {
        Path file = Files.writeString(workload.folder().resolve(form + ".yaml"), PIPELINE.formatted(form.table));
        Runner runner = new Runner(workload, "-Xms" + heap + " -Xmx" + heap);
        ProcessBuilder run =
                runner.tenon("run", "run", file.toString(), "--input", "events=" + workload.file("events"));
        Cost cost = runner.timedOnRedis("run", run);
        check(form, workload.folder().resolve("run.out"), workload.orders());
        Table.row(
                String.format(Locale.ROOT, "%s, %,d", form.name().toLowerCase(Locale.ROOT), workload.events()),
                workload,
                cost);
        return cost;
    }

    /** Throws unless each result is right and is there once, and every row is counted in all its windows. */
    private static void check(Form form, Path results, int rows) throws IOException {
        BitSet seen = new BitSet();
        long counted = 0;
        try (MappingIterator<JsonNode> each =
                new ObjectMapper().readerFor(JsonNode.class).readValues(results.toFile())) {
            while (each.hasNextValue()) {
                JsonNode result = each.nextValue();
                int window = (int) ((result.required("until").longValue() - FIRST_MICROS) / SLIDE_MICROS);
                int place = window * KEYS + result.required("k").intValue();
                if (!isRight(form, result, rows) || seen.get(place)) {
                    throw new IllegalStateException(form + " gave a wrong row, or one twice: " + result);
                }
                seen.set(place);
                counted += result.required("n").longValue();
            }
        }
        long due = form == Form.HOPPING ? rows * (SIZE_MICROS / SLIDE_MICROS) : rows;
        if (counted != due) {
            throw new IllegalStateException("%s counted %d rows, not %d".formatted(form, counted, due));
        }
    }

    private static boolean isRight(Form form, JsonNode result, int rows) {
        long since = result.required("since").longValue();
        long until = result.required("until").longValue();
        int[] inside = IntStream.iterate(result.required("k").intValue(), row -> row < rows, row -> row + KEYS)
                .filter(row -> timeOf(row) >= since && timeOf(row) < until)
                .toArray();
        if (inside.length == 0
                || inside.length != result.required("n").intValue()
                || IntStream.of(inside).mapToLong(WindowsBench::valueOf).sum()
                        != result.required("total").longValue()) {
            return false;
        }
        return form == Form.HOPPING
                ? since % SLIDE_MICROS == 0 && until == since + SIZE_MICROS
                : since == timeOf(inside[0])
                        && inside[0] / KEYS % ROUNDS_IN_A_SESSION == 0
                        && inside.length <= ROUNDS_IN_A_SESSION
                        && until == timeOf(inside[inside.length - 1]) + GAP_MICROS;
    }
}
