package dev.tenon.delta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.sql.ConnectorKinds;
import dev.tenon.sql.PipelineError;
import dev.tenon.sql.PipelineFile;
import dev.tenon.sql.explain.Explain;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeltaSettingsTest {
    private static Pipeline parse(String from, String select, String to) {
        return PipelineFile.parse(
                "home/p.yaml",
                """
                name: p
                sources:
                  o: {columns: {id: long, ts: timestamp}, from: {delta: {%s}}}
                query: SELECT %s FROM o
                %s
                """.formatted(from, select, to),
                Map.of(),
                new ConnectorKinds(Map.of("delta", DeltaConnector::new)));
    }

    @Test
    void explainSaysWhereItStartsAndHowItCommits() {
        Pipeline pipeline = parse(
                "path: in, starting-version: 3, skip-change-commits: true",
                "id, ts",
                "to: {delta: {path: out, partition-by: ID}}");

        assertThat(Explain.of(pipeline).replaceAll("[\\s│]+", " "))
                .contains(
                        "o: the Delta table home/in, from version 3; an update or a delete is passed over",
                        "to: the Delta table home/out, exactly once, with a commit every 10s, partitioned by id");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            path: "s3://bucket/in"                                           | id     | ''                                             | only as folders
            path: in, starting-version: 1, starting-timestamp: 2025-01-01    | id     | ''                                             | both say where to begin
            path: in, starting-timestamp: soon                               | id     | ''                                             | not a time
            path: in | id                | to: {delta: {path: ./in}}                      | would read
            path: in | id AS `order id`  | to: {delta: {path: out}}                       | name it with AS
            path: in | id, ts            | to: {delta: {path: out, partition-by: [ts]}}   | CAST(ts AS DATE)
            path: in | id                | to: {delta: {path: out, partition-by: [id]}}   | names every column
            path: in | id, ts            | to: {delta: {path: out, partition-by: [idd]}}  | did you mean
            path: in | id                | late: {delta: {path: out}, keep: 1d}           | keep is for a file
            """)
    void aWrongSettingIsRefusedWithItsFix(String from, String select, String to, String message) {
        assertThatThrownBy(() -> parse(from, select, to))
                .isInstanceOf(PipelineError.class)
                .hasMessageContaining(message);
    }
}
