package dev.tenon.tools.status;

import dev.tenon.engine.Status;
import dev.tenon.engine.measure.Report;
import java.util.Locale;

/** A pipeline's health in one word. Only {@link #RUNNING} is healthy. */
enum Health {
    RUNNING,
    /** Nothing is wrong with Tenon, but input that it needs has not come. */
    WAITING,
    /** It has a problem that may pass, or be mended while it runs. */
    FAILING,
    STOPPED;

    static Health of(Report report) {
        Status status = report.status();
        if (status.stopped() != null) {
            return STOPPED;
        }
        return !status.problems().isEmpty()
                ? FAILING
                : WatermarkDiagnosis.of(report).isStalled() ? WAITING : RUNNING;
    }

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
