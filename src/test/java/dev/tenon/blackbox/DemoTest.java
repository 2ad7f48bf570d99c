package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Project;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** What {@code make demo} shows once it has built. */
class DemoTest {
    @Test
    void eachExplanationStandsAboveTheRowThatBearsItOut() {
        String out = Command.of(Project.root().resolve("examples/shop/demo"))
                .run()
                .expectSuccess()
                .out();

        assertThat(out).contains("FOR SYSTEM_TIME AS OF o.ts");
        assertThat(result(out, "A match")).isEqualTo("o1 p1 silver");
        assertThat(result(out, "An unpaid order")).isEqualTo("o2 NULL basic");
        assertThat(result(out, "The tier at the time")).isEqualTo("o3 p3 gold");
        assertThat(Json.parse(below(out, "A late payment"))
                        .at("/row/payment_id")
                        .asText())
                .isEqualTo("p4");
        assertThat(result(out, "So its order")).isEqualTo("o4 NULL basic");
    }

    private static String result(String out, String explanation) {
        return Json.brief(Json.parse(below(out, explanation)), "order_id", "payment_id", "tier");
    }

    private static String below(String out, String explanation) {
        return out.lines()
                .dropWhile(line -> !line.startsWith(explanation))
                .skip(1)
                .takeWhile(line -> !line.isEmpty())
                .collect(Collectors.joining("\n"));
    }
}
