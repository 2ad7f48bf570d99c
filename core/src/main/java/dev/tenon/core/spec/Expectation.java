package dev.tenon.core.spec;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.value.Durations;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Something that should be true of a source's rows or, if the source is null, of the results. */
public record Expectation(String name, @Nullable String source, Rule rule, Otherwise otherwise) {
    public static final String NEW_FIELDS = "new-fields";

    /** What follows when it is not true. */
    public enum Otherwise {
        WARN,
        QUARANTINE,
        FAIL;

        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** What is expected. */
    public sealed interface Rule {
        /** Returns the rule as it is written in a pipeline file. */
        String text();
    }

    /** A rule that is checked on each row. */
    public sealed interface RowRule extends Rule {}

    /** The condition is true, and not NULL. Its slots are the columns' positions. */
    public record Check(Expr condition) implements RowRule {
        @Override
        public String text() {
            return "check: " + condition.sql();
        }
    }

    /** No two rows this close in time have the same values in these columns. */
    public record Unique(List<Integer> columns, List<String> names, Duration within) implements RowRule {
        @Override
        public String text() {
            return "unique: %s, within: %s".formatted(names, Durations.format(within));
        }
    }

    /** No field appears, vanishes or changes its type. */
    public record SameFields() implements Rule {
        @Override
        public String text() {
            return "the same fields";
        }
    }

    /** In each span, at most this share of the rows has a NULL in the column. */
    public record NullRate(int column, String name, BigDecimal maxPercent, Duration over) implements Rule {
        @Override
        public String text() {
            return "null-rate of %s: at most %s%%, over: %s"
                    .formatted(name, maxPercent.toPlainString(), Durations.format(over));
        }
    }

    /** The number of rows in each span lies between the minimum and the maximum. */
    public record Volume(long min, long max, Duration over) implements Rule {
        @Override
        public String text() {
            String rows = max == Long.MAX_VALUE ? "at least " + min : min + " to " + max;
            return "volume: %s, over: %s".formatted(rows, Durations.format(over));
        }
    }

    /** The last row arrived at most this long ago. */
    public record Freshness(Duration limit) implements Rule {
        @Override
        public String text() {
            return "freshness: " + Durations.format(limit);
        }
    }

    /** Event time is at most this far behind the clock. */
    public record Lag(Duration limit) implements Rule {
        @Override
        public String text() {
            return "lag: " + Durations.format(limit);
        }
    }

    /** Names the source or the results, for messages. */
    public String subject() {
        return source == null ? "the results" : source;
    }

    /** Returns an id that is unique in the pipeline. It is also used in the stored state. */
    public String id() {
        return (source == null ? "" : source) + "=" + name;
    }
}
