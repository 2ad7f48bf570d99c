package dev.tenon.tools.cli;

import dev.tenon.core.spec.Limit;
import dev.tenon.core.value.ByteSizes;
import dev.tenon.core.value.Durations;
import java.time.Duration;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Parses sizes, durations and limits on the command line, and reports a bad one as a usage error. */
public final class OptionValues {
    private OptionValues() {}

    /** The bytes that an option's value names. */
    public static long size(String option, String text) {
        return ByteSizes.parse(text)
                .orElseThrow(() -> Failure.wrongCall(
                        option + " " + text + " is not a size: write one such as 512KB, 64MB or 2GB"));
    }

    public static Duration duration(String option, String text) {
        return Durations.parse(text)
                .orElseThrow(() -> Failure.wrongCall(
                        option + " " + text + " is not a duration: write one such as 500ms, 5s or 10m"));
    }

    /** Returns a limit from its option, if that is given, or else from its environment variable. */
    public static long limit(Limit limit, String option, @Nullable String given, Terminal terminal) {
        try {
            return given == null ? limit.in(terminal.environment()) : limit.parse(option, given);
        } catch (IllegalArgumentException wrong) {
            throw Failure.wrongCall(String.valueOf(wrong.getMessage()));
        }
    }

    /** Checks the limits at the start, so that a typo shows at once and not at the first row that needs one. */
    static void checkLimits(Terminal terminal) {
        Set<String> known = new TreeSet<>();
        for (Limit limit : Limit.values()) {
            limit(limit, limit.variable(), null, terminal);
            known.add(limit.variable());
        }
        for (String name : terminal.environment().keySet()) {
            if (name.startsWith("TENON_MAX_") && !known.contains(name)) {
                terminal.warn(name + " is no limit of Tenon's; these are: " + String.join(", ", known));
            }
        }
    }
}
