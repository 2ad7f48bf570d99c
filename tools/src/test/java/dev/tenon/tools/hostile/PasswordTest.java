package dev.tenon.tools.hostile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.sql.PipelineError;
import dev.tenon.sql.PipelineFile;
import dev.tenon.sql.explain.Explain;
import dev.tenon.tools.cli.Secrets;
import dev.tenon.tools.wiring.Connectors;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No slip of one key in a pipeline file makes an error, or the plan, show a password. */
class PasswordTest {
    private static final String PASSWORD = "Hunter2Pw";
    private static final Map<String, String> ENVIRONMENT =
            Map.of("PW", PASSWORD, "DB", "postgresql://ann:" + PASSWORD + "@localhost:1/shop");
    private static final List<String> SLIPS =
            List.of(" ", "\n", "\"", "'", ":", ",", "{", "}", "[", "*", "&", "!", "#");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{postgres: {url: \"postgresql://ann:Hunter2Pw@localhost:1/shop\", table: a}}",
                "\n      mysql:\n        table: a\n        url: jdbc:mysql://localhost:1/shop?user=ann&password=Hunter2Pw",
                "{postgres: {url: postgresql://ann:Hunter2Pw@localhost:1/shop, table: a}}",
                "{postgres: {url: \"${DB}\", table: a, options: {database.sslpassword: Hunter2Pw}}}",
                "{kafka: {bootstrap: \"localhost:1\", topic: a, schema-registry: \"http://ann:Hunter2Pw@localhost:1\"}}",
                "{kafka: {bootstrap: \"localhost:1\", topic: a, schema-registry: \"http://ann:${PW}@localhost:1\"}}",
                "{kafka: {bootstrap: \"localhost:1\", options: {ssl.key.password: \"${KEY:@Hunter2Pw}\"}, topic: a}}",
                "\n      kafka:\n        bootstrap: localhost:1\n        topic: a\n        options:\n          ssl.key.password: Hunter2Pw\n"
                        + "          sasl.jaas.config: Plain required username=\"ann\" password=\"Hunter2Pw\";"
            })
    void inAFileWithASlip(String from) {
        assertThat(shownFor(from)).contains("a").doesNotStartWith("p.yaml").doesNotContain(PASSWORD);
        List<String> leaks = new ArrayList<>();
        for (int at = 0; at < from.length(); at++) {
            if (Character.isLetterOrDigit(from.charAt(at))
                    && at > 0
                    && Character.isLetterOrDigit(from.charAt(at - 1))) {
                continue;
            }
            List<String> slipped = new ArrayList<>(List.of(from.substring(0, at) + from.substring(at + 1)));
            for (String slip : SLIPS) {
                slipped.add(from.substring(0, at) + slip + from.substring(at));
            }
            slipped.stream()
                    .map(PasswordTest::shownFor)
                    .filter(shown -> shown.contains(PASSWORD.substring(1)))
                    .forEach(leaks::add);
        }
        assertThat(leaks).isEmpty();
    }

    @Test
    void inTheTextOfALibrarysError() {
        assertThat(Secrets.mask("a required password = \"two Hunter2Pw\"; b password='x Hunter2Pw' pwd=Hunter2Pw"))
                .doesNotContain(PASSWORD);
        assertThat(Secrets.mask("check the user and password: it was refused"))
                .isEqualTo("check the user and password: it was refused");
    }

    private static String shownFor(String from) {
        String file =
                "name: p\nquery: SELECT k FROM a\nsources:\n  a:\n    columns: {k: long}\n    from: " + from + "\n";
        try {
            return Explain.of(PipelineFile.parse("p.yaml", file, ENVIRONMENT, Connectors.kinds()));
        } catch (PipelineError error) {
            return Secrets.mask(error.getMessage());
        }
    }
}
