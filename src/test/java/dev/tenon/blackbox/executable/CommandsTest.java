package dev.tenon.blackbox.executable;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.NativeOnly;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Picocli finds options by reflection, and shows none for a class that the executable has not opened to it. */
@NativeOnly
class CommandsTest {
    @Test
    void everyCommandHasItsHelp() {
        String overview = Command.tenon("--help").run().expectSuccess().out();
        List<String> commands = Pattern.compile("(?m)^  ([a-z][a-z-]+)  ")
                .matcher(overview)
                .results()
                .map(match -> match.group(1))
                .toList();

        assertThat(commands)
                .contains("run", "serve", "knative", "compact")
                .allSatisfy(command -> assertThat(Command.tenon(command, "--help")
                                .run()
                                .expectSuccess()
                                .out())
                        .contains("tenon " + command));
        assertThat(Command.tenon("completion").run().expectSuccess().out()).contains("--redis", "--tick-every");
    }
}
