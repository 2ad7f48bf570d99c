package dev.tenon.functions;

import dev.tenon.functions.serve.ServeCommand;
import dev.tenon.tools.cli.Cli;
import dev.tenon.tools.cli.Terminal;

/** The whole command line: the tools' commands, and {@code serve}. */
public final class Commands {
    private Commands() {}

    /** Returns the exit status. */
    public static int execute(Terminal terminal, String... arguments) {
        // A lambda keeps the server's classes from being loaded for other commands.
        return new Cli(() -> new ServeCommand()).execute(terminal, arguments);
    }
}
