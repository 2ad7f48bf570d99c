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

    @Test
    void campaignsGetTheRevenueOfTheirLastClicks() {
        assertThat(run("campaigns", Map.of())
                        .toItsEnd()
                        .replace("2025-04-01T", "")
                        .lines())
                .containsExactlyInAnyOrder(
                        "window_start,campaign,orders,revenue",
                        "10:00:00Z,spring,2,55.50",
                        "10:00:00Z,newsletter,1,12.00",
                        "10:00:00Z,direct,1,8.00",
                        "11:00:00Z,newsletter,1,60.00",
                        "11:00:00Z,direct,1,15.00");
    }

    @Test
    void lineItemsComeOutOneByOneWithTheirProducts() {
        assertThat(run("line-items", Map.of()).toItsEnd().lines())
                .containsExactlyInAnyOrder(
                        "order_id,line,sku,name,total",
                        "o1,1,mug,Stoneware mug,17.00",
                        "o1,2,tea,Green tea,12.60",
                        "o3,1,pot,Teapot,24.00",
                        "o3,2,tray,,");
    }
}
