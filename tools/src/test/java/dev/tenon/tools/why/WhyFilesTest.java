package dev.tenon.tools.why;

import static dev.tenon.tools.why.Rig.change;
import static dev.tenon.tools.why.Rig.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.RedisServer;
import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The sentences of {@code tenon why} over files. */
class WhyFilesTest {
    private static final String WITHIN = "b.k = a.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '10' SECOND";
    private static final String LEFT_JOIN = "SELECT a.id AS a, b.id AS b FROM a LEFT JOIN b ON " + WITHIN;

    private Desk desk;

    @BeforeEach
    void open(@TempDir Path folder) {
        desk = new Desk(folder);
    }

    @Test
    void eachRowThatWasNoPartnerIsNamedWithItsReason() {
        desk.write("p.yaml", Rig.file(LEFT_JOIN + " AND b.v >= a.v AND b.v < 100"))
                .lines("a.jsonl", row("a1", "o7", 5, 10))
                .lines(
                        "b.jsonl",
                        row("b1", "o7", 5, 9),
                        row("b2", "o7", 4, 11),
                        row("b3", "o7", 100, 12),
                        row("b4", " O007", 5, 12),
                        row("b5", "o7", "'many'", 13),
                        row("b6", "o7", 5, 21),
                        row("b7", "o7", 5, 18),
                        row("b8", "o70", "'many'", 21));

        assertThat(why("--key o7 --limit 6"))
                .containsSubsequence(
                        "Found with k 'o7': 1 row of a (unmatched in b) and 6 rows of b (1 rejected, 1 late, 4 unmatched in a); 1 result.",
                        "a.jsonl:1 is a row of a with id 'a1', k 'o7', v 5, ts 2025-03-01T00:00:10Z.",
                        "  It did not find a partner in b dated from 00:00:10 to 00:00:20, so it goes on alone, with NULLs for the other side.",
                        "  b.jsonl:2 (00:00:11) has its key, but fails the ON: b.v >= a.v is false, with b.v 4 and a.v 5.",
                        "  b.jsonl:3 (00:00:12) has its key, but fails the ON: b.v < 100 is false, with b.v 100.",
                        "  b.jsonl:7 (00:00:18) would have matched, but was late.",
                        "  b.jsonl:1 (00:00:09) has its key, but is outside the bound: it is dated 1s before the bound starts.",
                        "  b.jsonl:6 (00:00:21) has its key, but is outside the bound: it is dated 1s after the bound ends.",
                        "  The result is {\"a\":\"a1\",\"b\":null}",
                        "  It can match nothing in a: b.v < 100 is false, with b.v 100. So it gives no result.",
                        "  It was late by 1s, so it took no part in the join: the watermark was at 00:00:19 when it came.",
                        "  An earlier row of its file is dated 00:00:21. With a watermark of 3s on b, in place of 2s, it would have been in time.",
                        "  It was rejected: column v: \"many\" is not a long; correct the value, or declare the column as string.",
                        "Near miss: b.jsonl:4 has k ' O007', which differs from k 'o7' only in spaces and case and leading zeros.");

        desk.write("p.yaml", Rig.file(LEFT_JOIN).replace("2s", "3s"));
        assertThat(why("--key o7"))
                .contains("  It matched a.jsonl:1 (00:00:10).")
                .noneMatch(line -> line.contains("late"));
    }

    @Test
    void aWindowIsNamedAndMakesARowLateOnlyWhenItHasEnded() {
        desk.write(
                        "p.yaml",
                        Rig.file(
                                "SELECT a.id FROM a JOIN b ON b.k = a.k AND TUMBLE(a.ts, INTERVAL '10' SECOND) = TUMBLE(b.ts, INTERVAL '10' SECOND)"))
                .lines("a.jsonl", row("a1", "x", 1, 12))
                .lines("b.jsonl", row("b1", "x", 1, 25), row("b2", "x", 1, 11));

        assertThat(why("--key x"))
                .contains(
                        "  It did not find a partner in b in its window, from 00:00:10 until 00:00:20, so it gives no result.",
                        "  b.jsonl:1 (00:00:25) has its key, but is in another window: 5s after this one ends.",
                        "  It was late by 3s, so it took no part in the join: its window ended at 00:00:20, and the watermark was at 00:00:23 when it came.",
                        "  An earlier row of its file is dated 00:00:25. With a watermark of 6s on b, in place of 2s, it would have been in time.");
    }

    @Test
    void inAGlobARowIsJudgedByItsOwnFile() {
        desk.write("p.yaml", Rig.file(LEFT_JOIN))
                .lines("a.jsonl", row("a1", "x", 1, 10))
                .lines("b-1.jsonl", row("b1", "y", 1, 50), row("b2", "x", 1, 11))
                .lines("b-2.jsonl", row("b3", "x", 1, 12));

        assertThat(desk.tenon("run @p.yaml --input b=@b-*.jsonl").lines())
                .containsExactly("{\"a\":\"a1\",\"b\":\"b3\"}");
        assertThat(why("--key x --input b=@b-*.jsonl"))
                .contains(
                        "  It matched b-2.jsonl:1 (00:00:12).",
                        "  b-1.jsonl:2 (00:00:11) would have matched, but was late.");
    }

    @Test
    void aTablesVersionsAreTold() {
        desk.write(
                        "p.yaml",
                        Rig.file(
                                "SELECT a.id, t.id AS t FROM a JOIN t FOR SYSTEM_TIME AS OF a.ts ON t.k = a.k AND t.v = a.v"))
                .lines(
                        "a.jsonl",
                        row("a1", "x", 1, 5),
                        row("a2", "x", 1, 10),
                        row("a3", "x", 2, 19),
                        row("a4", "x", 1, 20),
                        row("a5", "y", 1, 20),
                        row("a6", null, 1, 20))
                .lines(
                        "t.jsonl",
                        change("r", "t0", "Y", 1, 0),
                        change("u", "t1", "x", 1, 10),
                        change("d", "t1", "x", 1, 20));

        assertThat(why("--key x,1"))
                .containsSubsequence(
                        "  The table's row with k 'x' has no version for that time: its first is dated 00:00:10, 5s later.",
                        "  It matched the row of t with k 'x', id 't1', v 1 (its version from 00:00:10 until 00:00:20).",
                        "  The table's row with k 'x' was deleted at 00:00:20.");
        assertThat(why("--key v=2 --key k=x"))
                .anyMatch(line -> line.endsWith("fails the ON: a.v = t.v is not true, with a.v 2 and t.v 1."));
        assertThat(why("--key id=a5"))
                .contains(
                        "  The table has never had a row with k 'y'.",
                        "Near miss: t.jsonl:1 has k 'Y' and v 1, which differs from k 'y' and v 1 only in case.");
        assertThat(why("--key a.id=a6"))
                .contains("  It can match nothing in t: its key a.k is NULL. So it gives no result.");
        assertThat(desk.tenon("why @p.yaml --key x").err()).contains("key is a.k, a.v: give 2 values in that order");
    }

    @Test
    void expectationsAndTheWhereAreTold() {
        String file = Rig.file(
                        "SELECT a.id AS a, b.v FROM a LEFT JOIN b ON " + WITHIN
                                + " WHERE a.v <> 9 AND (b.v IS NULL OR b.v <> a.v)",
                        "expect: [{name: paid, check: \"v IS NOT NULL\", otherwise: quarantine}]")
                .replace("a: {", "a: {expect: [{name: once, unique: [id], within: 1h, otherwise: quarantine}], ");
        desk.write("p.yaml", file)
                .lines(
                        "a.jsonl",
                        row("a1", "x", 1, 1),
                        row("a1", "x", 1, 2),
                        row("a2", "x", 9, 2),
                        row("a3", "x", 2, 30))
                .lines("b.jsonl", row("b1", "x", 1, 3));

        assertThat(why("--key x"))
                .containsSubsequence(
                        "  It then fails the WHERE, and gives no result: b.v IS NULL OR b.v <> a.v is false, with b.v 1 and a.v 1.",
                        "  It was rejected: the expectation once of a is not met: another row within 1h has the same id.",
                        "  It fails the WHERE: a.v <> 9 is false, with a.v 9.",
                        "  Its result was rejected: the expectation paid of the results is not met: NOT v IS NULL is false.");
    }

    @Test
    void ofABusyKeyEachKindOfTroubleIsToldAndAllRowsAreCounted() {
        desk.write("p.yaml", Rig.file(LEFT_JOIN))
                .lines(
                        "a.jsonl",
                        IntStream.range(0, 9000)
                                .mapToObj(i -> row("a" + i, "x", 1, i == 8500 ? 0 : i))
                                .toArray(String[]::new))
                .lines("b.jsonl", row("b1", "x", 1, 0));

        assertThat(desk.tenon("why @p.yaml --key x --limit 2 --json")
                        .succeeded()
                        .out())
                .startsWith(
                        "{\"key\":\"x\",\"story\":[\"Found with k 'x': 9,000 rows of a (1 late, 8,998 unmatched in b, 1 matched)")
                .contains(
                        "\"counts\":{\"a\":{\"late\":1,\"unmatched\":8998,\"matched\":1}",
                        "\"name\":\"a.jsonl:8501\"",
                        "\"name\":\"a.jsonl:2\"",
                        "\"results\":8999")
                .doesNotContain("\"name\":\"a.jsonl:1\"", "\"name\":\"a.jsonl:3\"");
    }

    @Test
    void aWrongCallSaysWhatToDoAndTextStaysText() {
        desk.write("p.yaml", Rig.file(LEFT_JOIN).replace(", from: {file: b.jsonl}", ""))
                .lines("a.jsonl", row("\\u001b[2J", "x", 1, 1))
                .lines("other.jsonl", row("b1", "x", 1, 1));

        assertThat(why("--key x --input b=@other.jsonl"))
                .contains("  It matched other.jsonl:1 (00:00:01).")
                .noneMatch(line -> line.contains("\u001b"));
        assertThat(why("--key v=high --input b=@other.jsonl"))
                .contains("'high' is not a long, as v is, so only a rejected row can have it.");
        Map.of(
                        "",
                        "add --redis URL or --state DIR to ask the running pipeline, or --input b=FILE",
                        " --input b=-",
                        "save it to a file first",
                        " --input b=@none.jsonl",
                        "none.jsonl",
                        " --input b=@other.jsonl --redis "
                                + RedisServer.shared().url(),
                        "give one of them")
                .forEach((options, words) -> {
                    Desk.Done done = desk.tenon("why @p.yaml --key x" + options);
                    assertThat(done.status()).as(done.err()).isEqualTo(2);
                    assertThat(done.err()).contains(words);
                });
    }

    private List<String> why(String options) {
        return desk.tenon("why @p.yaml " + options).succeeded().lines();
    }
}
