package dev.tenon.tools.compare;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompareTest {
    private Desk desk;

    @BeforeEach
    void openDesk(@TempDir Path folder) {
        desk = new Desk(folder);
    }

    @Test
    void orderSpellingAndMissingNullsDoNotCount() {
        desk.lines("a.jsonl", "{'k':1,'v':1.50,'n':null,'j':{'x':1,'y':[2]}}", "{'k':2,'ts':'2025-03-01T10:00:00Z'}")
                .lines(
                        "b.jsonl",
                        "{'ts':'2025-03-01T11:00:00.000+01:00','k':2}",
                        "{'j':{'y':[2],'x':1},'v':1.5,'k':1.0}");

        assertThat(desk.tenon("compare @a.jsonl @b.jsonl").succeeded().lines()).endsWith("equal");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            9007199254740993 | 9007199254740992
            0.1              | 0.10000000000000000001
            1                | '1'
            true             | 'true'
            ''               | null
            []               | [null]
            [1,2]            | [2,1]
            """)
    void valuesThatLookAlikeDiffer(String one, String other) {
        desk.lines("a.jsonl", "{'v':" + one + "}").lines("b.jsonl", "{'v':" + other + "}");

        assertThat(desk.tenon("compare @a.jsonl @b.jsonl").status()).isOne();
    }

    @Test
    void everyKindOfDifferenceIsCountedAndShown() {
        desk.lines("a.jsonl", "{'k':1,'v':'x'}", "{'k':2,'v':'x'}", "{'k':3}", "{'k':3}", "{'k':5}")
                .lines("b.jsonl", "{'k':2,'v':'y'}", "{'k':3}", "{'k':4}", "{'k':5}");

        Desk.Done done = desk.tenon("compare @a.jsonl @b.jsonl --key k");

        assertThat(done.status()).isOne();
        assertThat(done.out()).isEqualTo("""
                a.jsonl: 5 rows
                b.jsonl: 4 rows
                only in a.jsonl: 1 row
                  {"k":1,"v":"x"}
                only in b.jsonl: 1 row
                  {"k":4}
                different under the same key: 1 row
                  - {"k":2,"v":"x"}
                  + {"k":2,"v":"y"}
                repeated more often in a.jsonl: 1 row
                  2 against 1: {"k":3}
                not equal
                """);
        assertThat(desk.tenon("compare @a.jsonl @b.jsonl --json").out())
                .contains(
                        "\"equal\":false",
                        "\"onlyInA\":2,\"onlyInB\":2,\"different\":0,\"repeatedInA\":1,\"repeatedInB\":0");
    }

    @Test
    void aRepeatUnderOneEventIdIsOneRow() {
        String event = "{'specversion':'1.0','source':'/p','id':'%s','data':{'k':1}}";
        desk.lines("a.jsonl", event.formatted("x"), event.formatted("y"), event.formatted("x"))
                .lines("b.jsonl", "{'k':1}", "{'k':1}");

        desk.tenon("compare @a.jsonl @b.jsonl").succeeded();
    }

    @Test
    void resultsAsCsvEqualTheSameAsJson() {
        String pipeline = """
                name: p
                sources:
                  a: {columns: {s: string, d: decimal, b: boolean, j: json, ts: timestamp(millis)}, from: {file: in.jsonl}}
                query: SELECT * FROM a
                to: {file: out.%s}
                """;
        desk.lines("in.jsonl", "{'s':'=1+1','d':1.50,'b':true,'j':{'x':[1]},'ts':5}", "{'s':'007, \\'x\\''}");
        for (String format : List.of("csv", "jsonl")) {
            desk.write(format + ".yaml", pipeline.formatted(format))
                    .tenon("run @" + format + ".yaml")
                    .succeeded();
        }

        assertThat(desk.tenon("compare @csv.yaml @jsonl.yaml").succeeded().out())
                .startsWith("out.csv: 2 rows");
    }

    @Test
    void aSpanIncludesItsStartAndNotItsEnd() {
        desk.lines("a.jsonl", "{'ts':'2025-03-01T00:00:00Z'}", "{'ts':'2025-03-02T00:00:00Z'}")
                .lines("b.jsonl", "{'ts':'2025-03-01T00:00:00Z'}");

        assertThat(desk.tenon("compare @a.jsonl @b.jsonl --from 2025-03-01 --to 2025-03-02")
                        .succeeded()
                        .out())
                .startsWith("a.jsonl: 1 row");
        assertThat(desk.tenon("compare @a.jsonl @b.jsonl --from 2025-03-02").status())
                .isOne();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            @a.jsonl @none.jsonl                              | 2 | none.jsonl does not exist
            @a.jsonl @a.jsonl --key id                        | 2 | has no column id; it has k
            @a.jsonl @a.jsonl --from 2025-03-01               | 2 | no row has one
            @a.jsonl @a.jsonl --to soon                       | 2 | is not a time
            - -                                               | 2 | only once
            @a.jsonl @cut.jsonl                               | 1 | cut.jsonl:2: this is not a JSON object
            """)
    void whatCannotBeComparedIsNeverEqual(String call, int status, String words) {
        Desk.Done done = desk.lines("a.jsonl", "{'k':1}")
                .lines("cut.jsonl", "{'k':1}", "{'k")
                .tenon("compare " + call);

        assertThat(done.status()).isEqualTo(status);
        assertThat(done.err()).contains(words);
    }

    @Test
    void aSortThatSpillsGivesEverythingInOrderTwice() {
        List<String> keys = new Random(1).ints(3000).mapToObj(Integer::toString).toList();
        try (DiskSort sort = new DiskSort(1000)) {
            keys.forEach(key -> sort.add(key.getBytes(UTF_8), ("of " + key).getBytes(UTF_8)));
            for (int pass = 0; pass < 2; pass++) {
                DiskSort.Cursor sorted = sort.sorted();
                assertThat(Stream.generate(sorted::next)
                                .takeWhile(Objects::nonNull)
                                .map(entry -> new String(entry.value(), UTF_8))
                                .toList())
                        .isEqualTo(
                                keys.stream().sorted().map(key -> "of " + key).toList());
            }
        }
    }
}
