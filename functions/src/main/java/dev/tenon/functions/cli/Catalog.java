package dev.tenon.functions.cli;

import dev.tenon.functions.init.InitCommand;
import dev.tenon.functions.inspect.ExplainCommand;
import java.util.Locale;

/** Every command, in the order of {@code tenon --help}. */
enum Catalog {
    INIT,
    EXPLAIN,
    COMPLETION;

    /** A switch, so that a call loads the classes of its own command alone. */
    Subcommand create() {
        return switch (this) {
            case INIT -> new InitCommand();
            case EXPLAIN -> new ExplainCommand();
            case COMPLETION -> new CompletionCommand();
        };
    }

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
