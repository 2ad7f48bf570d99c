package dev.tenon.tools.cli;

import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** Shows how far long work has come: on a terminal in one line that is rewritten, and elsewhere in a line now and then. */
public final class ProgressMeter implements AutoCloseable {
    private static final int STEPS_BETWEEN_CHECKS = 1024;

    private final Terminal terminal;
    private final String work;
    private final long total;
    private final long quietNanos;
    private long shownNanos = System.nanoTime();
    private long done;

    /** Pass a total of 0 if the total is not known. */
    public ProgressMeter(Terminal terminal, String work, long total) {
        this.terminal = terminal;
        this.work = work;
        this.total = total;
        this.quietNanos = TimeUnit.MILLISECONDS.toNanos(terminal.interactive() ? 500 : 10_000);
    }

    public void step() {
        if (++done % STEPS_BETWEEN_CHECKS != 0 || System.nanoTime() - shownNanos < quietNanos) {
            return;
        }
        shownNanos = System.nanoTime();
        String share = total > 0 ? ", " + Math.min(100, 100 * done / total) + "%" : "";
        String line = String.format(Locale.ROOT, "%s: %,d rows%s", work, done, share);
        if (terminal.interactive()) {
            terminal.showProgress(line);
        } else {
            terminal.say(line);
        }
    }

    @Override
    public void close() {
        if (terminal.interactive()) {
            terminal.showProgress("");
        }
    }
}
