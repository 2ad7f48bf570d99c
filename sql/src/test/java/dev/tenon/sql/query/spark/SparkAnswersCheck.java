package dev.tenon.sql.query.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.sql.query.QueryError;
import dev.tenon.sql.query.QueryPlanner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Compares Tenon with the answers that Spark's own SQL tests record. {@code make spark-expressions} runs it. */
class SparkAnswersCheck {
    // Floors, so that a check that finds no expression, or a Tenon that refuses them all, does not pass.
    private static final int LEAST_COMPARED = 7000;
    private static final int LEAST_EQUAL = 3800;

    // A ceiling on the different expressions that Spark answers and Tenon refuses, intervals aside.
    private static final int MOST_REFUSED = 699;

    private final Map<Difference, Integer> listed = new EnumMap<>(Difference.class);
    private final List<String> unexplained = new ArrayList<>();
    private final List<String> report = new ArrayList<>();
    private final Set<String> onlySparkAnswers = new HashSet<>();
    private int equal;
    private int refused;

    @Test
    void eachAnswerIsSparksOrIsRefusedOrDiffersAsTheManualSays() throws IOException {
        String jar = System.getProperty("spark.tests");
        assertThat(jar)
                .as("the property spark.tests, which make spark-expressions sets")
                .isNotNull();
        List<Recorded> all = Recorded.readAll(Path.of(jar));
        all.forEach(this::compare);
        Files.write(Path.of("target/spark-answers.txt"), report);
        System.out.printf(
                "Spark's expressions: %d compared, %d equal, %d refused, %d listed %s, %d unexplained%n",
                all.size(),
                equal,
                refused,
                listed.values().stream().mapToInt(count -> count).sum(),
                listed,
                unexplained.size());
        System.out.printf(
                "Spark's answers other than intervals: %d different expressions are refused%n",
                onlySparkAnswers.size());

        assertThat(unexplained).isEmpty();
        assertThat(all.size()).isGreaterThanOrEqualTo(LEAST_COMPARED);
        assertThat(equal).isGreaterThanOrEqualTo(LEAST_EQUAL);
        assertThat(onlySparkAnswers.size()).isLessThanOrEqualTo(MOST_REFUSED);
        assertThat(listed).as("the differences that still occur").containsOnlyKeys(Difference.values());
    }

    @Test
    void theManualListsEachDifference() throws IOException {
        assertThat(Files.readString(Path.of("../docs/sql.md")))
                .contains(Arrays.stream(Difference.values())
                        .map(each -> "**" + each.heading + "**")
                        .toList());
    }

    private void compare(Recorded spark) {
        String line = spark.file() + ": " + spark.sql().replaceAll("\\s+", " ") + " | Spark: " + spark.shown();
        Answer tenon;
        try {
            tenon = Answer.of(QueryPlanner.expression(spark.sql(), List.of()));
        } catch (QueryError e) {
            refused++;
            // No column can hold an interval, so it is always refused as an answer.
            if (!spark.isError() && !spark.type().equals("interval")) {
                onlySparkAnswers.add(spark.sql().replaceAll("\\s+", " ").toLowerCase(Locale.ROOT));
            }
            report.add("REFUSED " + line + " | " + e.cause());
            return;
        }
        if (tenon.agreesWith(spark)) {
            equal++;
            return;
        }
        String both = line + " | Tenon: " + tenon.text() + " (" + tenon.type().label() + ")";
        for (Difference difference : Difference.values()) {
            if (difference.explains(spark, tenon)) {
                listed.merge(difference, 1, Integer::sum);
                report.add(difference + " " + both);
                return;
            }
        }
        unexplained.add(both);
        report.add("UNEXPLAINED " + both);
    }
}
