package dev.tenon.tools.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.tenon.testkit.RedisServer;
import dev.tenon.tools.archive.Desk;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a run does with output that has no sink, or that its sink does not take. */
class UndeliveredTest {
    private static final String POSTED = "to: {cloudevents: {type: out}}";
    private static final String ON_TIME = "{'v':'first','n':1,'ts':'2024-03-01T10:10:00Z'}";
    private static final String LATE = "{'v':'secret-late','n':2,'ts':'2024-03-01T10:00:00Z'}";
    private static final String BAD = "{'v':'secret-row','n':'secret-value','ts':'2024-03-01T10:10:00Z'}";

    private final String name = "kept-" + UUID.randomUUID().toString().substring(0, 8);
    private final Desk desk;
    private final HttpServer sink = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 64);
    private final Set<String> taken = ConcurrentHashMap.newKeySet();

    UndeliveredTest(@TempDir Path folder) throws IOException {
        desk = new Desk(folder);
    }

    @AfterEach
    void stopSink() {
        sink.stop(0);
    }

    @Test
    void aRunOverFilesKeepsLateAndRejectedRowsInPrivateFilesThatNoOtherRunOverwrites() throws IOException {
        pipeline("", ON_TIME, LATE, BAD);
        String log = desk.tenon("run @p.yaml").succeeded().err();
        pipeline("", ON_TIME, LATE.replace("secret", "other"));
        String again = desk.tenon("run @p.yaml").succeeded().err();

        Path late = named(log, "1 late row is");
        assertThat(late)
                .hasParentRaw(desk.path(".tenon"))
                .content()
                .contains("secret-late")
                .hasLineCount(1);
        assertThat(Files.getPosixFilePermissions(late)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
        assertThat(named(log, "1 rejected row is")).content().contains("secret-row", "is not a long");
        assertThat(named(again, "1 late row is"))
                .content()
                .contains("other-late")
                .hasLineCount(1);
        assertThat(log)
                .contains("late row a.jsonl:2 of a", "rejected row a.jsonl:3 of a", "column n: its value is not a long")
                .doesNotContain("secret");
    }

    @Test
    void noFileIsMadeWithoutSuchARowOrForRowsThatAreDiscarded() {
        pipeline("", ON_TIME);
        desk.tenon("run @p.yaml").succeeded();
        pipeline("late: discard\nrejected: discard", ON_TIME, LATE, BAD);

        assertThat(desk.tenon("run @p.yaml").succeeded().err())
                .contains("1 late, 1 rejected")
                .hasLineCount(1);
        assertThat(desk.path(".tenon")).doesNotExist();
    }

    @Test
    void onlyLateAndRejectedRowsMayBeDiscarded() {
        for (String line : List.of("to: discard", "archive: discard", "late: discrad")) {
            pipeline(line, ON_TIME);
            assertThat(desk.tenon("explain @p.yaml").status()).as(line).isEqualTo(2);
        }
    }

    @Test
    void whereNoFolderCanBeMadeBesideThePipelineATemporaryOneIsNamed() throws IOException {
        pipeline("", ON_TIME, LATE).write(".tenon", "in the way");

        Path late = named(desk.tenon("run @p.yaml").succeeded().err(), "1 late row is");

        assertThat(late).content().contains("secret-late");
        Files.delete(late);
        Files.delete(late.getParent());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'n':'secret\\' is not; secret'}",
                "{'n':'secret secret secret secret secret secret secret secret secret secret secret'}",
                "{'ts':'secret'}",
                "{'n':{'secret':1}}",
                "{'v':secret}",
                "{'v':'secret' secret}",
                "'secret'"
            })
    void noReasonBringsAValueIntoTheLog(String record) {
        pipeline("", record);

        assertThat(desk.tenon("run @p.yaml").err())
                .contains("no row of a was accepted", "row a.jsonl:1 of a")
                .doesNotContain("secret");
    }

    @Test
    void norDoesItSayWhatANumberWouldMean() {
        pipeline("", "{'ts':1709287800}");

        assertThat(desk.tenon("run @p.yaml").err())
                .contains("timestamp(seconds)")
                .doesNotContain("1709287800", "1970-01");
    }

    @ParameterizedTest
    @ValueSource(strings = {"warn", "quarantine", "fail"})
    void aViolationIsLoggedByTheIdOfItsRow(String otherwise) {
        desk.lines("a.jsonl", "{'v':'secret','n':-1}").write("p.yaml", """
                name: checked
                sources:
                  a:
                    columns: {v: string, n: long}
                    from: {file: a.jsonl}
                    expect: [{name: positive, check: "n > 0", otherwise: %s}]
                query: SELECT v FROM a
                """.formatted(otherwise));

        assertThat(desk.tenon("run @p.yaml").err())
                .contains("n > 0 is false", "row a.jsonl:1")
                .doesNotContain("secret");
    }

    @Test
    void aScheduledRunKeepsThemInItsStateAndSucceeds() {
        pipeline("", ON_TIME, LATE, BAD);

        assertThat(desk.tenon("run @p.yaml --available-now" + redis())
                        .succeeded()
                        .err())
                .contains("1 late row is kept in the state; see: tenon dead-letters p.yaml");
        assertThat(desk.tenon("dead-letters @p.yaml" + redis()).out())
                .contains("secret-late", "secret-row")
                .hasLineCount(2);
        assertThat(desk.path(".tenon")).doesNotExist();
        assertThat(desk.tenon("reset @p.yaml --dry-run" + redis()).out()).contains("its dead letters (2;");
    }

    @Test
    void aRefreshNeedsItsSinkAndFailsIfThatRefusesAResult() {
        pipeline(POSTED, ON_TIME);
        Desk.Done unbound = desk.tenon("refresh @p.yaml --yes" + redis());
        assertThat(unbound.status()).isEqualTo(2);
        assertThat(unbound.err()).contains("K_SINK is not set");

        Desk.Done refused = desk.tenon("refresh @p.yaml --yes" + redis(), answering(body -> 422));
        assertThat(refused.status()).isOne();
        assertThat(refused.err()).contains("refused 1 of the results");
    }

    @Test
    void anAnswerAboutTheSinkMakesOutputWaitAndOneAboutAResultMakesADeadLetterAndFailsTheRun() {
        List<Integer> statuses = List.of(301, 307, 401, 403, 404, 405, 410, 415, 429, 500, 400, 413, 422);
        pipeline(
                POSTED,
                statuses.stream()
                        .map(status -> ON_TIME.replace("first", "secret-" + status))
                        .toArray(String[]::new));
        Set<String> asked = ConcurrentHashMap.newKeySet();

        Desk.Done done = desk.tenon("run @p.yaml", answering(body -> asked.add(body) ? statusIn(body) : 204));

        assertThat(taken).map(UndeliveredTest::statusIn).containsExactlyInAnyOrderElementsOf(statuses.subList(0, 10));
        assertThat(done.status()).isOne();
        assertThat(done.err())
                .contains("output waits in the outbox: K_SINK answered", "takes output again")
                .doesNotContain("secret");
        assertThat(named(done.err(), "the sink refused 3 outputs for good, which are"))
                .content()
                .contains("secret-400", "secret-413", "secret-422", "K_SINK answered 422")
                .hasLineCount(3);
    }

    @Test
    void aFinishedRunFailsUntilItsDeadLettersHaveBeenSent() {
        pipeline(POSTED, ON_TIME);
        Set<String> asked = ConcurrentHashMap.newKeySet();
        Map<String, String> bound = answering(body -> asked.add(body) ? 422 : 204);

        assertThat(desk.tenon("run @p.yaml" + redis(), bound).status()).isOne();
        Desk.Done again = desk.tenon("run @p.yaml" + redis(), bound);
        assertThat(again.status()).isOne();
        assertThat(again.err()).contains("refused 1 output", "--resend");

        desk.tenon("dead-letters @p.yaml --resend" + redis()).succeeded();
        desk.tenon("run @p.yaml" + redis(), bound).succeeded();
        assertThat(taken).singleElement().asString().contains("first");
    }

    @Test
    void withNoSinkARunOverFilesPrintsItsEventsAndAScheduledRunKeepsThem() {
        pipeline(POSTED, ON_TIME);
        assertThat(desk.tenon("run @p.yaml").succeeded().out()).contains("first");

        Desk.Done unbound = desk.tenon("run @p.yaml --available-now" + redis());
        assertThat(unbound.status()).isOne();
        assertThat(unbound.out()).isEmpty();
        assertThat(unbound.err()).contains("stays in the outbox: K_SINK is not set");

        desk.tenon("run @p.yaml --available-now" + redis(), answering(body -> 204))
                .succeeded();
        assertThat(taken).singleElement().asString().contains("first");
    }

    /** A join of a source with itself, so that it has late rows. */
    private Desk pipeline(String more, String... rows) {
        return desk.lines("a.jsonl", rows).write("p.yaml", """
                name: %s
                sources:
                  a: {columns: {v: string, n: long, ts: timestamp}, time: ts, watermark: 1s, from: {file: a.jsonl}}
                query: SELECT x.v FROM a x JOIN a y ON x.v = y.v AND y.ts BETWEEN x.ts AND x.ts + INTERVAL '1' SECOND
                %s
                """.formatted(name, more));
    }

    /** Starts the sink, and gives the environment that names it. */
    private Map<String, String> answering(ToIntFunction<String> statusOf) {
        sink.createContext("/", exchange -> {
            try (exchange) {
                String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
                int status = statusOf.applyAsInt(body);
                if (status == 204) {
                    taken.add(body);
                }
                exchange.sendResponseHeaders(status, -1);
            }
        });
        sink.start();
        return Map.of("K_SINK", "http://127.0.0.1:" + sink.getAddress().getPort());
    }

    private Path named(String log, String what) {
        Matcher line = Pattern.compile(what + " kept in (\\S+)").matcher(log);
        assertThat(line.find()).as(log).isTrue();
        return desk.path(line.group(1));
    }

    private static int statusIn(String body) {
        return Integer.parseInt(body.replaceAll("\\D", ""));
    }

    private static String redis() {
        return " --redis " + RedisServer.shared().url();
    }
}
