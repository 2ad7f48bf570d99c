package dev.tenon.tools.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.tools.archive.Desk;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A run whose files do not fit the pipeline fails, and succeeds once the fix that it names is made. */
class InputCheckTest {
    @TempDir
    Path folder;

    private Desk desk;

    @BeforeEach
    void makeDesk() {
        desk = new Desk(folder);
    }

    private Desk.Done run(String columns, String settings) {
        desk.write("p.yaml", """
                name: p
                sources:
                  a: {columns: {%s}, %s}
                query: SELECT * FROM a
                """.formatted(columns, settings));
        return desk.tenon("run @p.yaml");
    }

    private static void expectFailure(Desk.Done done, String... words) {
        assertThat(done.status()).as(done.err()).isOne();
        assertThat(done.err()).contains(words);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            a.csv      | a.csv   | k,amount/1,2                | a.csv:1: the header has no column amout
            a.jsonl    | a.jsonl | {'k':1,'amount':2}          | a.jsonl: no record has the column amout
            a.jsonl    | a.jsonl | {'op':'c','after':{'k':1,'amount':2}} | a.jsonl: no record has the column amout
            in/a.jsonl | in      | {'k':1,'amount':2}/{'k':[]} | a.jsonl: no record has the column amout
            """)
    void aColumnThatNoRecordHasMustBeOptional(String name, String path, String lines, String message)
            throws IOException {
        Files.createDirectory(folder.resolve("in"));
        desk.lines(name, lines.split("/"));
        String from = "from: {file: %s}".formatted(path);

        expectFailure(
                run("k: long, amout: long", from),
                message,
                "did you mean amount?",
                "amout: {type: long, optional: true}");
        assertThat(run("k: long, amout: {type: long, optional: true}", from)
                        .succeeded()
                        .lines())
                .containsExactly("{\"k\":1,\"amout\":null}");
    }

    @Test
    void aRunThatAcceptedNothingFailsAgainWhenItIsRepeated() {
        desk.lines("a.jsonl", "{'k':'one'}");
        expectFailure(run("k: long", "from: {file: a.jsonl}"), "no row of a was accepted");
        expectFailure(desk.tenon("run @p.yaml --state @state"), "no row of a was accepted");
        expectFailure(desk.tenon("run @p.yaml --state @state"), "has already finished", "no row of a was accepted");
    }

    @Test
    void aTrialKeepsACopyOfWhatMayBeTheLivePipelinesOutput() throws IOException {
        desk.lines("a.jsonl", "{'k':1}").write("out.jsonl", "{\"k\":0}\n").write("p.yaml", """
                name: p
                sources:
                  a: {columns: {k: long}, from: {cloudevents: {type: a}}}
                query: SELECT k FROM a
                to: {file: out.jsonl}
                """);
        String said = desk.tenon("run @p.yaml --input a=@a.jsonl").succeeded().err();
        assertThat(desk.read("out.jsonl")).containsExactly("{\"k\":1}");
        assertThat(folder.resolve(said.replaceAll("(?s).*a copy is kept as (\\S+).*", "$1")))
                .hasContent("{\"k\":0}");
    }

    @Test
    void oneRecordThatHasTheColumnIsEnoughEvenAsNull() {
        desk.lines("a.jsonl", "{'k':1,'home':null}", "{'k':2,'home':{'city':null}}")
                .write("empty.jsonl", "");

        assertThat(run("k: long, city: {type: string, path: home.city}", "from: {file: a.jsonl}")
                        .succeeded()
                        .lines())
                .hasSize(2);
        assertThat(run("k: long", "from: {file: empty.jsonl}").succeeded().lines())
                .isEmpty();
        expectFailure(
                run("k: long, city: {type: string, path: home.cty}", "from: {file: a.jsonl}"),
                "no record has the column home.cty");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            t.jsonl | {'k':1,'w':2}   | t.jsonl: no record has the column v
            t*.jsonl | {'k':1,'w':2}   | t.jsonl: no record has the column v
            t.jsonl | {'k':1,'v':'x'} | no row of t was accepted
            """)
    void aTableIsCheckedToo(String path, String row, String message) {
        desk.lines("a.csv", "k", "1").lines("t.jsonl", row).write("p.yaml", """
                name: p
                sources:
                  a: {columns: {k: long}, from: {file: a.csv}}
                tables:
                  t: {columns: {k: long, v: long}, key: [k], from: {file: "%s"}}
                query: SELECT a.k, t.v FROM a LEFT JOIN t ON t.k = a.k
                """.formatted(path));

        expectFailure(desk.tenon("run @p.yaml"), message);
    }

    @Test
    void aScheduledRunGoesByTheWholeFileForColumnsAndByItsOwnRowsForAcceptance() {
        Job job = new Job(folder).ofFolders("SELECT id FROM orders", "");
        job.append("orders/a.jsonl", Job.row("o1", 0)).expect("o1");
        job.append("orders/a.jsonl", "{\"ts\":\"%s\"}\n".formatted(Job.time(1))).expect("null");

        job.append("orders/b.jsonl", "{\"ts\":\"%s\"}\n".formatted(Job.time(2)));
        expectFailure(job.call("--available-now"), "b.jsonl: no record has the column id");
        job.append("orders/a.jsonl", "{\"id\":\"o2\",\"ts\":1709287260}\n");
        expectFailure(job.call("--available-now"), "no row of orders was accepted", "timestamp(seconds)");
        job.expect();
    }

    @Test
    void anEncodingIsNamedOnTheFeedOrToInit() throws IOException {
        Files.writeString(folder.resolve("a.csv"), "who\nZoë\n", ISO_8859_1);
        String zoe = "{\"who\":\"Zoë\"}";

        expectFailure(run("who: string", "from: {file: a.csv}"), "a.csv:2: the byte EB", "encoding: windows-1252");
        assertThat(run("who: string", "encoding: klingon").err()).contains("p.yaml:3:", "a known encoding");
        run("who: string", "encoding: windows-1252");
        assertThat(desk.tenon("run @p.yaml --input a=@a.csv").succeeded().lines())
                .containsExactly(zoe);

        expectFailure(desk.tenon("init @a.csv"), "add --encoding a.csv=windows-1252");
        desk.tenon("init @a.csv -o @q.yaml --encoding @a.csv=windows-1252").succeeded();
        assertThat(desk.tenon("run @q.yaml").succeeded().lines()).containsExactly(zoe);
    }

    @Test
    void aPipelineFileIsUtf8UnlessItHasAByteOrderMark() throws IOException {
        desk.lines("a.csv", "k", "1");
        String text =
                "name: p\r\nsources: {a: {columns: {k: long}, from: {file: a.csv}}}\r\nquery: SELECT 'é' AS e FROM a";

        Files.write(folder.resolve("p.yaml"), ("\ufeff" + text).getBytes(StandardCharsets.UTF_16LE));
        assertThat(desk.tenon("run @p.yaml").succeeded().lines()).containsExactly("{\"e\":\"é\"}");
        Files.write(folder.resolve("p.yaml"), text.getBytes(ISO_8859_1));
        assertThat(desk.tenon("run @p.yaml").err()).contains("p.yaml:3:16: the bytes here are not text in UTF-8");
        Files.write(folder.resolve("p.yaml"), text.getBytes(StandardCharsets.UTF_16LE));
        assertThat(desk.tenon("run @p.yaml").err())
                .contains("p.yaml:1:2:", "save the pipeline file in the encoding UTF-8");
    }

    @Test
    void aNumberWithTwoReadingsNeedsItsDecimalMark() {
        desk.lines("a.csv", "n", "1.234");

        expectFailure(run("n: decimal", "from: {file: a.csv}"), "a.csv:2:", "decimal-mark: comma");
        assertThat(run("n: decimal", "decimal-mark: comma, from: {file: a.csv}")
                        .succeeded()
                        .lines())
                .containsExactly("{\"n\":1234}");
        assertThat(desk.tenon("init @a.csv").succeeded().lines())
                .anyMatch(line -> line.matches(".*: string +#.*decimal-mark: point.*"));
    }
}
