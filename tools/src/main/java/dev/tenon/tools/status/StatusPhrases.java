package dev.tenon.tools.status;

import dev.tenon.core.value.Durations;
import dev.tenon.engine.measure.Report;
import java.util.Locale;

/** Explains a report's figures in words that the command line and the web UI share. */
final class StatusPhrases {
    private StatusPhrases() {}

    static String advice(Report.Advice advice) {
        String kept = "a watermark of %s would have kept %s of rows"
                .formatted(
                        Durations.format(Durations.ofMicros(advice.watermarkMicros())),
                        StatusFormat.percent(advice.kept()));
        if (advice.stateGrowth().isEmpty()) {
            return kept;
        }
        long percent = Math.round(advice.stateGrowth().getAsDouble() * 100);
        return percent == 0
                ? kept + ", for about the same state"
                : "%s, for %s%% %s state"
                        .formatted(kept, StatusFormat.count(Math.abs(percent)), percent > 0 ? "more" : "less");
    }

    static String matchRate(Report.JoinFigures join) {
        if (join.matchRate().isEmpty()) {
            return "no match yet";
        }
        double rate = join.matchRate().getAsDouble();
        return join.countsUnmatched() || rate <= 1
                ? StatusFormat.percent(rate) + " matched"
                : String.format(Locale.ROOT, "%.2f matches a left row", rate);
    }
}
