package dev.tenon.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PipelineErrorTest {
    private static final Map<String, String> ENVIRONMENT = Map.of("SECRET", "hunter2", "LINES", "1\n+\n2");
    private static final String FEEDS = """
            name: shop
            sources:
              orders:
                columns: {id: string, ts: timestamp}
                time: ts
                watermark: 5s
                from: {cloudevents: {type: placed}}
            """;
    private static final String GOOD = FEEDS + "query: SELECT id FROM orders\nto: console\n";

    private static PipelineError errorOf(String text) {
        PipelineError error =
                catchThrowableOfType(PipelineError.class, () -> PipelineFile.parse("p.yaml", text, ENVIRONMENT));
        assertThat(error).isNotNull();
        return error;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            watermark: | watermrak: | 6:5: unknown key "watermrak" in sources.orders | did you mean watermark?
            query: | qeury: | 8:1: unknown key "qeury" in the pipeline | did you mean query?
            watermark: 5s | time: id | 6:5: time is given twice in sources.orders | remove this one, or the one on line 5
            time: ts | idle: 1m | 6:5: sources.orders has a watermark, but no time for it to follow | name its event-time column: time: ts
            time: ts | time: tz | 5:11: sources.orders.time is "tz", which is not one of its columns | did you mean ts?
            id: string | id: strng | 4:19: sources.orders.columns.id is "strng", which is not a type | did you mean string?
            id: string | id: map<string, long> | 4:19: sources.orders.columns.id is "map<string", which is not a whole type | close each < with a >, and put quotes around the type, since a comma ends a value between braces: "map<string, long>"
            id: string | id: struct<a: long> | 4:27: this is not valid YAML: a type with a colon or a comma in it needs quotes | write it as "array<struct<sku: string, qty: long>>"
            time: ts | time: struct<a: long> | 5:19: this is not valid YAML: a type with a colon or a comma in it needs quotes | write it as "array<struct<sku: string, qty: long>>"
            id: string | id: array<strng> | 4:19: sources.orders.columns.id is "array<strng>", which is not a type: there is no type strng | did you mean string?
            id: string | id: array | 4:19: sources.orders.columns.id is "array", which is not a type: it does not say what the array holds | write array<long>, map<string, long> or struct<sku: string, qty: long>; json takes any shape
            id: string | id: "map<int, int>" | 4:19: sources.orders.columns.id is "map<int, int>", which is not a type: the keys of a map are strings | write map<string, ...>, which reads numbers as text
            id: string | id | 4:15: the column "id" has no type | write a colon, a space and a type after its name, as in id: string
            5s | 1${UNSET}s | 6:17: the environment variable UNSET is not set | set it, or give a default: ${UNSET:default}
            5s | ${SECRET} | 6:16: sources.orders.watermark is "${SECRET}", which is not a duration | write a number and a unit, up to 100 years: 500ms, 5s, 30m, 2h, 7d or 30 minutes
            placed | ${SECRET} | 7:33: this is not valid YAML: between braces or brackets, ${...} needs quotes | write it as "${NAME}"
            `    time` | `\ttime` | 5:1: this is not valid YAML: it has a tab here | indent with spaces
            time: ts | time:\u00a0ts | 5:10: this is not valid YAML: it has a no-break space here | replace it with an ordinary space
            {type: placed} | {} | 7:12: sources.orders.from.cloudevents has no type | add, for example: type: shop.order.placed
            cloudevents | cloudevent | 7:12: unknown kind "cloudevent" in sources.orders.from | did you mean cloudevents?
            name: shop | name: My Shop | 1:7: name is "My Shop", which is not a pipeline's name | use a-z, 0-9 and -, and start with a letter: paid-orders
            placed | dev.tenon.tick | 7:32: events of type "dev.tenon.tick" are ticks, which carry no rows | choose a type of your own
            placed | dev.tenon.mark | 7:32: events of type "dev.tenon.mark" are Tenon's own, and carry no rows | choose a type of your own
            placed | dev.tenon.late | 7:11: orders would read this pipeline's own late or rejected rows | take only another sender's events: add source to this cloudevents
            """)
    void namesThePlaceTheCauseAndTheFix(String good, String bad, String cause, String fix) {
        assertThat(errorOf(GOOD.replace(good, bad))).hasMessage("p.yaml:" + cause + "\n  " + fix);
    }

    @Test
    void refusesToReadItsOwnResults() {
        assertThat(errorOf(GOOD.replace("console", "{cloudevents: {type: placed}}"))
                        .code())
                .isEqualTo(ErrorCode.FEEDS_ITSELF);
        String files =
                GOOD.replace("cloudevents: {type: placed}", "file: a.jsonl").replace("console", "{file: ./a.jsonl}");
        assertThat(errorOf(files).cause()).isEqualTo("orders would read this pipeline's own results");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "|\n  SELECT id,\n\n     wrong\n  FROM orders",
                "|-2 # wide\n    SELECT '😀' AS a, wrong FROM orders",
                ">\n  SELECT id,\n  ts,\n\n    wrong\n  FROM orders",
                "SELECT id,\n    ts, wrong\n  FROM orders",
                "'SELECT ''it''''s'' AS a,\n   wrong FROM orders'",
                "\"SELECT\\t'\\u00e9\\U0001F600\\\"\\x20' AS a,\\n\\\n   \\ wrong FROM orders\"",
                "&q !!str |\n  SELECT wrong FROM orders",
                "|\n  SELECT ${LINES} AS a, '${UNSET:$${}}' AS b,\n    wrong FROM orders",
                "SELECT ${UNSET:wrong} FROM orders"
            })
    void aFaultInSqlHasTheFilesLineAndColumn(String query) {
        String text = FEEDS + "query: " + query + "\n";
        List<String> before = List.of(text.substring(0, text.indexOf("wrong")).split("\n", -1));
        Location expected = new Location(
                "p.yaml",
                before.size(),
                (int) before.get(before.size() - 1).codePoints().count() + 1);
        assertThat(errorOf(text).location()).isEqualTo(expected);
        assertThat(errorOf(text.replace("\n", "\r\n")).location()).isEqualTo(expected);
    }

    @Test
    void showsTheLineOfSqlWithACaret() {
        assertThat(errorOf(FEEDS + "query: |\n  SELECT id, wrong\n  FROM orders\n")
                        .getMessage()
                        .lines())
                .containsSequence("  | SELECT id, wrong", "  |            ^");
    }

    @Test
    void sqlThatEndsTooSoonIsFaultedAtItsEnd() {
        assertThat(errorOf(FEEDS + "query: |\n  SELECT id FROM\n\nto: console\n")
                        .location())
                .hasToString("p.yaml:9:17");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT ${SECRET} FROM orders",
                "SELECT x${SECRET} FROM orders",
                "SELECT CAST(id AS ${SECRET}) FROM orders"
            })
    void neverShowsAVariablesValue(String query) {
        assertThat(errorOf(FEEDS + "query: " + query).getMessage())
                .contains("${SECRET}")
                .doesNotContainIgnoringCase("hunter2");
    }

    @Test
    void theFixForUnboundedStateWorks() {
        String text = FEEDS + "query: SELECT a.id FROM orders a JOIN orders b ON a.id = b.id AND b.ts >= a.ts";
        PipelineError error = errorOf(text);
        assertThat(error.code()).isEqualTo(ErrorCode.UNBOUNDED_STATE);
        String fixed =
                text + " " + error.fixes().get(0).substring(error.fixes().get(0).indexOf("AND"));
        assertThat(PipelineFile.parse("p.yaml", fixed, Map.of())
                        .plan()
                        .all(Join.class)
                        .get(0)
                        .form())
                .isInstanceOf(JoinForm.Interval.class);
    }

    @Test
    void limitsAliasesNestingAndSize() {
        assertThat(errorOf("a: &a [x]\nb: [" + "*a,".repeat(501) + "]"))
                .hasMessageContainingAll("more than 500 aliases", "TENON_MAX_YAML_ALIASES");
        assertThat(errorOf("a: &a " + "x".repeat(100_000) + "\nb: [" + "*a,".repeat(21) + "]"))
                .hasMessageContainingAll(":2:65: ", "aliases stand for more than 2 MB", "TENON_MAX_PIPELINE_BYTES");
        assertThat(errorOf("&a {<<: *a}").code()).isEqualTo(ErrorCode.BAD_YAML);
        assertThat(errorOf("a: " + "[".repeat(5000)).code()).isEqualTo(ErrorCode.BAD_YAML);
        assertThat(errorOf("#".repeat((2 << 20) + 1)))
                .hasMessageContainingAll("at most 2 MB", "TENON_MAX_PIPELINE_BYTES");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "# nothing", "id,ts\n1,2", "- a"})
    void otherTextIsNoPipeline(String text) {
        assertThat(errorOf(text).cause()).startsWith("this is not a pipeline file");
    }

    @Test
    void aMissingFileIsNamed(@TempDir Path folder) {
        Path file = folder.resolve("none.yaml");
        assertThatThrownBy(() -> PipelineFile.load(file, Map.of()))
                .hasMessageStartingWith(file + ": there is no such file");
    }
}
