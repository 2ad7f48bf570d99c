package dev.tenon.tools.learning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.tools.archive.Desk;
import dev.tenon.tools.cli.ResultPrinting;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConsoleTest {
    private Desk desk;

    @BeforeEach
    void write(@TempDir Path folder) {
        desk = new Desk(folder).write("p.yaml", """
                name: shown
                sources:
                  s: {columns: {text: string, n: long}, from: {file: s.jsonl}}
                query: SELECT text, n FROM s
                """);
    }

    private Watched run(ResultPrinting printing, String... options) {
        return new Watched(
                printing,
                Map.of(),
                Stream.concat(Stream.of("run", desk.path("p.yaml").toString()), Stream.of(options))
                        .toArray(String[]::new));
    }

    @Test
    void aTerminalGetsTablesAndAPipeJsonLines() {
        desk.lines("s.jsonl", "{'text':'a\\nb','n':1}", "{'text':'日本語','n':12345}", "{'n':-2}");
        assertThat(run(ResultPrinting.ON_SCREEN).toItsEnd()).isEqualTo("""
                shown, batch 1
                +--------+-------+
                | text   | n     |
                +--------+-------+
                | a\\nb   |     1 |
                | 日本語 | 12345 |
                | NULL   |    -2 |
                +--------+-------+

                """);
        assertThat(run(ResultPrinting.PIPED).toItsEnd()).startsWith("{\"text\":\"a\\nb\",\"n\":1}\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"table", "jsonl", "csv"})
    void dataDoesNotActOnTheTerminal(String format) {
        desk.lines("s.jsonl", "{'text':'x\\u001b[2J\\u009b1m\\u202e\\r\\u0007'}", "{'n':'\u009b\u202e'}");
        Watched run = run(ResultPrinting.ON_SCREEN, "--format", format);
        assertThat(run.toItsEnd()).containsIgnoringCase("x\\u001b[2J\\u009b1m\\u202e");
        assertThat(run.err()).contains("1 rejected");
        assertThat(run.toItsEnd() + run.err()).doesNotContain("\033", "\u009b", "\u202e", "\r", "\007");
    }

    @Test
    void pipedCsvIsThatOfAFileAndHasItsHeaderWithoutRows() {
        desk.lines("s.jsonl", "{'text':'=1+1','n':-1}", "{'text':'a,\\u001b'}");
        assertThat(desk.tenon("run @p.yaml --format csv").lines()).containsExactly("text,n", "'=1+1,-1", "\"a,\033\",");
        assertThat(desk.lines("s.jsonl").tenon("run @p.yaml --format csv").lines())
                .containsExactly("text,n");
    }

    @Test
    void anUnknownFormatIsAWrongCall() {
        assertThat(desk.lines("s.jsonl").tenon("run @p.yaml --format xml"))
                .isEqualTo(new Desk.Done(2, "", "tenon: --format xml is not a format: write table, jsonl or csv\n"));
    }
}
