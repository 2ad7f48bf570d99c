package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExplainTest {
    private static final Path SHOP = Project.root().resolve("examples/shop/pipeline.yaml");

    @Test
    void thePlanNamesEachJoinItsKeyAndHowLongRowsAreKept() {
        Outcome outcome = Command.tenon("explain", SHOP).run().expectSuccess();

        assertThat(outcome.out())
                .contains("orders", "payments", "customers", "interval", "temporal", "order_id", "kept")
                .containsPattern("30 ?m");
        assertThat(outcome.err()).isEmpty();
    }

    @Test
    void aJoinThatWouldGrowForEverIsRefusedWithTheLineToAdd(@TempDir Path folder) throws IOException {
        String unbounded = Files.readString(SHOP).replace("BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE", ">= o.ts");
        Files.writeString(folder.resolve("shop.yaml"), unbounded);

        Outcome outcome = Command.tenon("explain", "shop.yaml").in(folder).run().expectStatus(2);

        assertThat(outcome.out()).isEmpty();
        assertThat(outcome.err())
                .containsPattern("shop.yaml:2[56]:\\d+: ")
                .contains("for ever", "AND p.ts <= o.ts + INTERVAL", "retention:");
    }
}
