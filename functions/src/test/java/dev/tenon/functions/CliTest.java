package dev.tenon.functions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Limit;
import dev.tenon.core.value.ByteSizes;
import dev.tenon.tools.cli.CommandCatalog;
import dev.tenon.tools.cli.OptionValues;
import dev.tenon.tools.cli.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CliTest {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    private Map<String, String> environment = Map.of();

    @TempDir
    Path folder;

    @BeforeEach
    void writeFiles() throws IOException {
        Files.writeString(folder.resolve("p.yaml"), """
                name: p
                sources:
                  a: {columns: {k: long, ts: timestamp(millis)}, time: ts, watermark: 1s, from: {file: {path: a.csv}}}
                  b: {columns: {k: long, ts: timestamp(millis)}, time: ts, watermark: 1s, from: {file: {path: b.csv}}}
                query: SELECT a.k, 1 / (a.k - 1) AS odd FROM a LEFT JOIN b ON a.k = b.k AND a.ts = b.ts
                """);
        rows("a", 1_700_000_000_000L);
        rows("b", 1_700_000_000_000L);
    }

    @ParameterizedTest
    @EnumSource(CommandCatalog.class)
    void everyCommandsHelpHasAnExample(CommandCatalog command) {
        assertThat(tenon(command.word() + " --help")).isZero();
        assertThat(out.toString(UTF_8)).containsSubsequence("Examples:", "tenon " + command.word());
    }

    @Test
    void versionAndCompletionGoToStandardOutput() {
        assertThat(tenon("--version")).isZero();
        assertThat(out.toString(UTF_8)).matches("tenon \\d+\\.\\d+\\.\\d+\\S*\n");
        assertThat(tenon("completion zsh")).isZero();
        assertThat(out.toString(UTF_8)).contains("--tick-every", "--rejected");
        assertThat(err.size()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            serv                                        | did you mean serve
            run                                         | PIPELINE
            run @p.yaml --rediss=redis://:hunter2@h     | there is no option --rediss; did you mean
            run @p.yaml redis://:hunter2@h              | one argument too many: redis://***@h
            run @p.yaml --input a                       | NAME=FILE
            run @p.yaml --input c=x                     | it has a, b
            run @p.yaml --input a=x --input a=y         | names a twice
            run @p.yaml --input a=- --input b=-         | only once
            run @p.yaml --late @./a.csv                 | would be overwritten
            run @p.yaml --rejected @p.yaml              | would be overwritten
            serve @p.yaml @p.yaml                       | both have the name p
            serve @p.yaml --role boss                   | choose one of all, join, coordinator
            serve @p.yaml --role join --tick-every 1s   | has no timer
            serve @p.yaml --tick-every soon             | is not a duration
            serve @p.yaml --max-state lots              | set it to a size
            serve @p.yaml --port 70000                  | is not a port
            serve @p.yaml --state @s --ephemeral        | give one of them
            status @p.yaml --state @s --redis redis://h | give one of them
            """)
    void aWrongCallExitsWith2AndSaysWhy(String call, String reason) {
        assertThat(tenon(call)).isEqualTo(2);
        assertThat(err.toString(UTF_8)).contains(reason).doesNotContain("hunter2", "Exception");
        assertThat(out.size()).isZero();
    }

    @Test
    void theSummaryCountsFailedExpressionsAndWarnsOfNothing() {
        assertThat(tenon("run @p.yaml")).isZero();
        assertThat(err.toString(UTF_8))
                .startsWith("tenon: 2 read, 1 matched, 0 unmatched, 0 late, 0 rejected, 1 expression failed")
                .hasLineCount(1);
    }

    @Test
    void anUnsortedFileIsToldTheWatermarkThatWouldDo() throws IOException {
        rows(
                "a",
                LongStream.range(0, 10)
                        .map(n -> 1_700_000_000_000L - n * 60_001)
                        .toArray());

        assertThat(tenon("run @p.yaml")).isZero();
        assertThat(err.toString(UTF_8))
                .contains("9 OF THE 10 ROWS OF a WERE LATE", "not sorted by ts", "watermark: 10m");
    }

    @Test
    void timesInAnotherUnitAreToldWhich() throws IOException {
        rows("a", 1_700_000_000L);

        assertThat(tenon("run @p.yaml")).isZero();
        assertThat(err.toString(UTF_8)).contains("1970-01-20", "ts: timestamp(seconds)");
    }

    @Test
    void aSpreadsheetsDayNumbersAreNotTakenFor1970InSilence() throws IOException {
        rows("a", 45_717);

        assertThat(tenon("run @p.yaml")).isZero();
        assertThat(err.toString(UTF_8)).contains("spreadsheet's day numbers", "format ts as a date");
    }

    @Test
    void aDaysWindowEndsAtMidnightUtcWhateverTheSourcesZone() throws IOException {
        Files.writeString(folder.resolve("a.csv"), "k,ts\n1,2024-01-15 18:30:00\n2,2024-01-15 19:30:00\n");
        Files.writeString(folder.resolve("p.yaml"), """
                name: p
                sources:
                  a: {columns: {k: long, ts: timestamp}, time: ts, watermark: 1s, timezone: America/New_York}
                query: SELECT x.k, y.k AS other FROM a x JOIN a y ON TUMBLE(x.ts, INTERVAL '1' DAY) = TUMBLE(y.ts, INTERVAL '1' DAY)
                """);

        assertThat(tenon("run @p.yaml --input a=" + folder.resolve("a.csv"))).isZero();
        assertThat(out.toString(UTF_8).lines())
                .containsExactlyInAnyOrder("{\"k\":1,\"other\":1}", "{\"k\":2,\"other\":2}");
    }

    @Test
    void aMistypedLimitIsToldBeforeAnyWork() {
        environment = Map.of("TENON_MAX_LINE_BYTES", "lots");
        assertThat(tenon("explain @p.yaml")).isEqualTo(2);
        environment = Map.of("TENON_MAX_LINE_BYTES", "1MB", "TENON_MAX_LINE", "5");
        assertThat(tenon("explain @p.yaml")).isZero();
        assertThat(err.toString(UTF_8))
                .contains("TENON_MAX_LINE_BYTES is \"lots\"; set it to a size", "TENON_MAX_LINE is no limit");
    }

    @Test
    void aResultOverItsLimitEndsARunOverFiles() throws IOException {
        environment = Map.of("TENON_MAX_RESULT_BYTES", "1KB");
        Path file = folder.resolve("p.yaml");
        Files.writeString(file, Files.readString(file).replace("SELECT", "SELECT REPEAT('x', 1024 + a.k) AS x,"));

        assertThat(tenon("run @p.yaml")).isOne();
        assertThat(err.toString(UTF_8)).contains("a result is larger than 1 KB", "TENON_MAX_RESULT_BYTES");
    }

    @Test
    void aKeyOverItsLimitEndsARunOverFiles() throws IOException {
        environment = Map.of("TENON_MAX_KEY_ROWS", "2");
        rows("a", LongStream.generate(() -> 1_700_000_000_000L).limit(8).toArray());

        assertThat(tenon("run @p.yaml")).isOne();
        assertThat(err.toString(UTF_8))
                .contains("keeps 2 rows with this row's key", "a.csv:", "TENON_MAX_KEY_ROWS")
                .doesNotContain("trying again");
    }

    @ParameterizedTest
    @EnumSource(Limit.class)
    void theManualStatesEveryLimitWithItsDefault(Limit limit) {
        String usual = limit.usual() == Long.MAX_VALUE
                ? "none"
                : limit.name().endsWith("BYTES")
                        ? ByteSizes.format(limit.usual())
                        : String.format(Locale.ROOT, "%,d", limit.usual());
        assertThat(Path.of("../docs/limits.md"))
                .content(UTF_8)
                .contains("| `" + limit.variable() + "` | " + usual + (limit == Limit.STATE_BYTES ? "," : " |"));
    }

    @Test
    void aFileThatIsAllRejectedSaysSoWithTheCause() throws IOException {
        rows("a", 1_700_000_000_000_000L);

        assertThat(tenon("run @p.yaml")).isOne();
        assertThat(err.toString(UTF_8)).contains("no row of a was accepted", "timestamp(micros)");
    }

    @Test
    void aReaderThatHasGoneEndsTheRunQuietlyAndAFullDiskDoesNot() {
        assertThat(tenon("run @p.yaml", failing("Broken pipe"))).isZero();
        assertThat(err.size()).isZero();
        assertThat(tenon("run @p.yaml", failing("No space left on device"))).isOne();
        assertThat(err.toString(UTF_8)).contains("standard output", "no space left");
    }

    @ParameterizedTest
    @CsvSource({"100,100,100 bytes", "1.5kb,1536,1.5 KB", "64 MiB,67108864,64 MB", "2Gi,2147483648,2 GB"})
    void sizesAreReadAndPrinted(String text, long bytes, String printed) {
        assertThat(OptionValues.size("--size", text)).isEqualTo(bytes);
        assertThat(ByteSizes.format(bytes)).isEqualTo(printed);
    }

    private void rows(String feed, long... times) throws IOException {
        Files.writeString(
                folder.resolve(feed + ".csv"),
                LongStream.of(times).mapToObj(time -> "1," + time).collect(Collectors.joining("\n", "k,ts\n", "\n")));
    }

    private static OutputStream failing(String reason) {
        return new OutputStream() {
            @Override
            public void write(int unused) throws IOException {
                throw new IOException(reason);
            }

            @Override
            public void write(byte[] bytes, int start, int length) throws IOException {
                throw new IOException(reason);
            }
        };
    }

    private int tenon(String call) {
        return tenon(call, out);
    }

    /** A word that starts with @ is a file in the test's folder. */
    private int tenon(String call, OutputStream standardOutput) {
        String[] arguments = Stream.of(call.split(" "))
                .map(word -> word.startsWith("@") ? folder + "/" + word.substring(1) : word)
                .toArray(String[]::new);
        return Commands.execute(
                new Terminal(standardOutput, new PrintStream(err, true, UTF_8), environment, false), arguments);
    }
}
