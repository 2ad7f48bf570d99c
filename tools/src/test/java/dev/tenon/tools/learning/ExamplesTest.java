package dev.tenon.tools.learning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Project;
import dev.tenon.tools.cli.ResultPrinting;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Each example does what its README says. */
class ExamplesTest {
    private static Watched run(String example, Map<String, String> environment) {
        Path file = Project.root().resolve("examples/" + example + "/pipeline.yaml");
        return new Watched(ResultPrinting.PIPED, environment, "run", file.toString(), "--ephemeral", "--format", "csv");
    }

    @Test
    void departmentsGivesEveryTenthRowASecondApart() {
        Watched run = run("departments", Map.of());
        List<String> lines = run.lines(3);
        run.hangUp(() -> {});
        assertThat(lines.get(0)).isEqualTo("userId,department,value,timestamp");
        assertThat(lines.get(1)).startsWith("1,IT,1,");
        assertThat(lines.get(2))
                .startsWith("1,IT,11,")
                .satisfies(line ->
                        assertThat(timeOf(line)).isEqualTo(timeOf(lines.get(1)).plusSeconds(1)));
    }

    private static Instant timeOf(String line) {
        return Instant.parse(line.substring(line.lastIndexOf(',') + 1));
    }

    @Test
    void fruitStillKeepsTheFirstApple() throws IOException {
        try (Netcat left = new Netcat(0);
                Netcat right = new Netcat(0)) {
            Watched run = run("fruit", Map.of("LEFT_PORT", "" + left.port(), "RIGHT_PORT", "" + right.port()));
            left.send("apple\nbanana\n");
            right.send("banana\ncherry\n");
            assertThat(run.lines(2)).containsExactly("value", "banana");
            left.send("date\n");
            right.send("date\napple\n");
            assertThat(run.lines(4)).containsExactlyInAnyOrder("value", "banana", "date", "apple");
            run.hangUp(() -> left.send("cherry\n"));
        }
    }

    @Test
    void clicksMatchWithinAWindowAndNotAcrossItsEnd() {
        assertThat(run("clicks", Map.of()).toItsEnd().replace("2024-05-01T", "").lines())
                .containsExactlyInAnyOrder(
                        "ad_id,user_id,shown,clicked",
                        "boots,1,10:01:00Z,10:01:30Z",
                        "tents,2,10:04:00Z,",
                        "boots,3,10:09:50Z,",
                        "maps,1,10:12:00Z,10:12:10Z",
                        "maps,1,10:12:00Z,10:19:59Z");
    }
}
