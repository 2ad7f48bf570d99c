package dev.tenon.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.spec.To;
import dev.tenon.core.value.Type;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PipelineFileTest {
    private static final String SHOP = """
            name: shop
            sources:
              orders:
                columns: {id: VARCHAR(20), amount: DECIMAL(10,2), tax: numeric(9, 2), no: BIGINT, ts: timestamp(seconds)}
                time: TS
                watermark: 5s
                idle: 2 minutes
                timezone: Europe/Zurich
                nulls: [NA, no, 010, NULL, "", é]
                from: {cloudevents: {type: placed, subject: on}}
            tables:
              customers:
                columns: {id: long, name: text}
                key: id
                from: {file: {path: data/customers.csv}}
            query: SELECT id FROM orders
            """;

    private static Pipeline parse(String text) {
        return PipelineFile.parse("conf/p.yaml", text, Map.of("SET", "a: b # c", "EMPTY", ""));
    }

    private static List<Column> columns(String columns) {
        return parse("{name: p, query: SELECT * FROM s, sources: {s: {columns: {" + columns + "}}}}")
                .sources()
                .get(0)
                .schema()
                .columns();
    }

    @Test
    void readsEverySettingAndLeavesScalarsAsText() {
        Pipeline pipeline = parse(SHOP);
        List<Column> orderColumns = List.of(
                Column.of("id", Type.STRING),
                Column.of("amount", Type.DECIMAL),
                Column.of("tax", Type.DECIMAL),
                Column.of("no", Type.LONG),
                new Column("ts", Type.TIMESTAMP, new Column.Field(List.of("ts")), ChronoUnit.SECONDS, null));
        Source orders = pipeline.sources().get(0);
        assertThat(orders.schema())
                .isEqualTo(new Schema(
                        orderColumns, ZoneId.of("Europe/Zurich"), Set.of("NA", "no", "010", "NULL", "", "é")));
        assertThat(orders.time()).hasValue(4);
        assertThat(orders.watermark()).hasSeconds(5);
        assertThat(orders.idle()).hasMinutes(2);
        assertThat(orders.maxAhead()).hasHours(1);
        assertThat(orders.from()).isEqualTo(new From.CloudEvents("placed", null, "on"));
        Table customers = pipeline.tables().get(0);
        assertThat(customers.key()).containsExactly(0);
        assertThat(customers.watermark()).isZero();
        assertThat(customers.from()).isEqualTo(new From.File("conf/data/customers.csv"));
        assertThat(pipeline.to()).isEqualTo(new To.Console());
        assertThat(pipeline.deduplicate()).hasMinutes(15);
        assertThat(pipeline.abandonAfter()).hasDays(90);
    }

    @ParameterizedTest
    @CsvSource({"UTF-8, true", "UTF-8, false", "UTF-16LE, true", "UTF-16BE, true", "UTF-32LE, true"})
    void loadsAFileHoweverItWasSaved(Charset charset, boolean mark, @TempDir Path folder) throws IOException {
        Path file = Files.writeString(
                folder.resolve("p.yaml"), (mark ? "\uFEFF" : "") + SHOP.replace("\n", "\r\n"), charset);
        assertThat(PipelineFile.load(file, Map.of()).sources())
                .isEqualTo(parse(SHOP).sources());
    }

    @Test
    void readsJsonWithTabsAndEscapes() {
        Pipeline pipeline = parse(
                "{\n\t\"name\":\t\"p\",\n\t\"tables\":null,\"sources\":{\"s\":{\"columns\":{\"a\\/\\ud83d\\ude00\":\"long\"}}},"
                        + "\"query\":\"SELECT *\\nFROM s\"\n}");
        assertThat(pipeline.sources().get(0).schema().columns()).containsExactly(Column.of("a/😀", Type.LONG));
    }

    @Test
    void readsLongRunsOfCharactersOutsideTheBasicPlane() {
        for (String padding : List.of("#", "# ")) {
            assertThat(parse(padding + "😀".repeat(2000) + "\n" + SHOP).name()).isEqualTo("shop");
        }
    }

    @Test
    void readsTheLongFormsOfAColumn() {
        List<Column> columns = columns("""
                digit: {type: string, expr: "value % 10"}, twice: {type: string, expr: digit || digit}, value: long,
                city: {type: string, path: customer.city}, dotted: {type: string, path: [a.b, c]},
                sent: {type: timestamp, attribute: time}, day: {type: date, format: dd/MM/yyyy}""");
        Expr digit = ((Column.Computed) columns.get(0).reads()).expr();
        assertThat(digit.evaluate(new Object[] {null, null, 47L}, new Failures()))
                .isEqualTo("7");
        assertThat(columns.subList(3, 6))
                .extracting(Column::reads)
                .containsExactly(
                        new Column.Field(List.of("customer", "city")),
                        new Column.Field(List.of("a.b", "c")),
                        new Column.Attribute("time"));
        assertThat(columns.get(6).format()).isEqualTo("dd/MM/yyyy");
    }

    @Test
    void aComputedColumnReadsNoLaterOne() {
        assertThatThrownBy(() -> columns("a: {type: long, expr: b}, b: {type: long, expr: '1'}"))
                .hasMessageContaining("the expr of a reads itself, or a computed column that comes after it");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ${SET}                 | a: b # c
            x${EMPTY:default}y     | xy
            ${UNSET:localhost:9092} | localhost:9092
            ${UNSET:${OTHER:z}}    | z
            $${SET} $5             | ${SET} $5
            """)
    void fillsInVariablesAsText(String written, String filled) {
        assertThat(parse(SHOP.replace("subject: on", "subject: '" + written + "'"))
                        .sources()
                        .get(0)
                        .from())
                .isEqualTo(new From.CloudEvents("placed", null, filled));
    }

    @Test
    void sourcesShareSettingsThroughAnchors() {
        Pipeline pipeline = parse("""
                name: p
                sources:
                  a: &common {columns: {ts: timestamp}, time: ts, watermark: 5s}
                  b: {<<: *common, watermark: 9s}
                query: SELECT * FROM b
                to: console
                """);
        assertThat(pipeline.sources())
                .extracting(Source::watermark)
                .containsExactly(Duration.ofSeconds(5), Duration.ofSeconds(9));
    }

    @Test
    @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void mergesThatMultiplyAreReadOnceEach() {
        StringBuilder file =
                new StringBuilder("name: p\nquery: SELECT k FROM a4\nsources:\n  a0: &a0 {columns: {k: long}}\n");
        for (int level = 1; level <= 4; level++) {
            file.append("  a%d: &a%<d {<<: [%s]}\n".formatted(level, ("*a" + (level - 1) + ",").repeat(1000)));
        }
        assertThat(PipelineFile.parse("p.yaml", file.toString(), Map.of("TENON_MAX_YAML_ALIASES", "4000"))
                        .plan()
                        .select())
                .hasSize(1);
    }

    @Test
    void anotherPipelinesLateRowsCanBeRead() {
        assertThat(parse(SHOP.replace("type: placed, subject: on", "type: dev.tenon.late, source: /tenon/other"))
                        .sources()
                        .get(0)
                        .from())
                .isEqualTo(new From.CloudEvents("dev.tenon.late", "/tenon/other", null));
    }
}
