package dev.tenon.tools.learning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import dev.tenon.tools.archive.Desk;
import dev.tenon.tools.cli.ResultPrinting;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LearningSourcesTest {
    @TempDir
    Path folder;

    private Desk desk(String source, String select) {
        return new Desk(folder)
                .write(
                        "p.yaml",
                        "name: learning\nsources:\n  s: {%s}\nquery: SELECT %s FROM s\n".formatted(source, select));
    }

    private Watched run(String source, String select, String... options) {
        String file = desk(source, select).path("p.yaml").toString();
        return new Watched(
                ResultPrinting.PIPED,
                Map.of(),
                Stream.concat(Stream.of("run", file), Stream.of(options)).toArray(String[]::new));
    }

    @Test
    void aSocketIsAwaitedAndConnectedToAgain() throws IOException {
        int port = Scratch.port();
        Watched run = run("from: {socket: {host: 127.0.0.1, port: %d}}".formatted(port), "value");
        Await.until("it warns", () -> run.err().contains("s: cannot connect to 127.0.0.1:" + port));
        try (Netcat server = new Netcat(port)) {
            server.send("a\r\n\na\nhalf ");
            run.lines(3);
            server.send("\"é\"\nlast");
            server.disconnect();
            server.send("again\n");
            assertThat(run.lines(6))
                    .map(line -> line.substring("{\"value\":\"".length(), line.length() - 2))
                    .containsExactly("a", "", "a", "half \\\"é\\\"", "last", "again");
            run.hangUp(() -> server.send("end\n"));
        }
    }

    @Test
    void jsonLinesAreParsedAndStampedAndBadOnesRejected() throws IOException {
        try (Netcat server = new Netcat(0)) {
            Instant before = Instant.now().minusSeconds(1);
            Watched run = run(
                    "columns: {n: long}, from: {socket: {host: 127.0.0.1, port: %d, format: json}}"
                            .formatted(server.port()),
                    "timestamp, n",
                    "--format=csv",
                    "--rejected=" + folder.resolve("rejected.jsonl"));
            server.send("oops\n\n" + "x".repeat((16 << 20) + 1) + "\n{\"n\": 7}\n");
            String[] row = run.lines(2).get(1).split(",", -1);
            assertThat(Instant.parse(row[0])).isBetween(before, Instant.now());
            assertThat(row[1]).isEqualTo("7");
            run.hangUp(() -> server.send("{}\n"));
            assertThat(new Desk(folder).read("rejected.jsonl"))
                    .satisfiesExactly(
                            first -> assertThat(first).contains("\"raw\":\"oops\""),
                            second -> assertThat(second).contains("the line is longer than 16777216 bytes"));
        }
    }

    @Test
    void aRateOnRedisGoesOnWithItsNextValue() {
        String[] options = {"--format=csv", "--redis=" + RedisServer.shared().url()};
        Watched first = run("from: {rate: {rows-per-second: 50}}", "value", options);
        List<String> printed = first.lines(6);
        first.hangUp(() -> {});
        Watched second = run("from: {rate: {rows-per-second: 50}}", "value", options);
        long resumedAt = Long.parseLong(second.lines(2).get(1));
        second.hangUp(() -> {});
        assertThat(printed).startsWith("value", "0", "1", "2", "3", "4");
        assertThat(resumedAt).isGreaterThan(4);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            from: {socket: {host: localhost}}                          | has no port
            from: {socket: {host: "localhost:1", port: 1}}             | without a scheme or a port
            from: {socket: {host: localhost, port: 70000}}             | 65
            from: {socket: {host: localhost, port: 1, format: json}}   | has no columns
            from: {rate: {rowsPerSecond: 1}}                           | did you mean rows-per-second
            from: {rate: {rows-per-second: 0}}                         | rows-per-second
            """)
    void wrongSettingsAreNamed(String source, String expected) {
        Desk.Done done = desk(source, "value").tenon("explain @p.yaml");
        assertThat(done.status()).isEqualTo(2);
        assertThat(done.err()).contains("p.yaml:3:", expected);
    }

    @Test
    void theyFeedAnIntervalJoinAsTheyAreButNoTable() {
        String file = """
                name: learning
                sources:
                  a: {from: {rate: {rows-per-second: 1}}}
                %s  b: {%sfrom: {rate: {rows-per-second: 1}}}
                query: SELECT a.value FROM a JOIN b ON a.value = b.value AND a.timestamp = b.timestamp
                """;
        Desk desk = new Desk(folder)
                .write("streams.yaml", file.formatted("", ""))
                .write("table.yaml", file.formatted("tables:\n", "columns: {value: long}, key: value, "));
        assertThat(desk.tenon("explain @streams.yaml").succeeded().out()).contains("JOIN (interval)");
        assertThat(desk.tenon("explain @table.yaml").err()).contains("cannot feed a table", "under sources");
    }
}
