package dev.tenon.tools.run;

import dev.tenon.connectors.file.FileFeed;
import dev.tenon.engine.run.ReadStats;
import dev.tenon.tools.cli.Terminal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** One line on a terminal that is rewritten as a run goes on. Elsewhere it shows nothing. */
final class ProgressLine {
    private static final long QUIET_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Terminal terminal;
    private final List<FileFeed> files;
    private final long startNanos = System.nanoTime();
    private long shownNanos = startNanos;
    private boolean visible;

    ProgressLine(Terminal terminal, List<FileFeed> files) {
        this.terminal = terminal;
        this.files = files;
    }

    Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }

    void show(List<ReadStats> feeds) {
        long now = System.nanoTime();
        if (!terminal.interactive() || feeds.isEmpty() || now - shownNanos < QUIET_NANOS) {
            return;
        }
        shownNanos = now;
        visible = true;
        long rows = feeds.stream().mapToLong(ReadStats::rows).sum();
        terminal.showProgress(String.format(Locale.ROOT, "%s%,d read", share(), rows));
    }

    private String share() {
        if (files.isEmpty() || files.stream().anyMatch(file -> file.size().isEmpty())) {
            return "";
        }
        long size = files.stream().mapToLong(file -> file.size().orElse(0)).sum();
        long read = files.stream().mapToLong(FileFeed::bytesRead).sum();
        return Math.min(100, 100 * read / Math.max(1, size)) + "%, ";
    }

    void clear() {
        if (visible) {
            visible = false;
            terminal.showProgress("");
        }
    }
}
