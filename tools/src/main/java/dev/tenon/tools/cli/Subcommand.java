package dev.tenon.tools.cli;

import java.io.IOException;

/**
 * One command: a class with picocli's annotations, Quarkus's {@code RegisterForReflection} and an entry in
 * {@link CommandCatalog}. Its {@code header} is its line in {@code tenon --help}, and its {@code footer} holds examples.
 */
public interface Subcommand {
    /** Runs the command. A normal return gives exit status 0, and a {@link Failure} gives another. */
    void run(Terminal terminal) throws IOException;
}
