package dev.tenon.tools.cli;

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Map;

/** Terminals for tests. */
public final class Terminals {
    /** Has no environment, and drops all that is printed. */
    public static final Terminal QUIET = new Terminal(
            OutputStream.nullOutputStream(), new PrintStream(OutputStream.nullOutputStream()), Map.of(), false);

    private Terminals() {}
}
