package dev.tenon.tools.cli;

import picocli.CommandLine.Command;

/** Takes the place of {@code tenon serve}, which is tested in functions/. */
@Command
public final class NoServer implements Subcommand {
    @Override
    public void run(Terminal terminal) {
        throw new AssertionError("a test of serve belongs in functions/");
    }
}
