package dev.tenon.sql.query.spark;

import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.ZoneId;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The differences from Spark that docs/sql.md lists. Each explains only the answers that follow from it. */
enum Difference {
    TIME_ZONE("The time zone is UTC."),
    WIDE_NUMBERS("Numbers have 64 bits."),
    EXACT_DECIMALS("Decimals keep their digits."),
    NOT_FINITE("A double is finite."),
    TRUNCATION("A conversion truncates."),
    SHIFTED_TEXT("Text plus an interval is a timestamp."),
    MORE_IS_TAKEN("Some expressions that Spark refuses work.");

    private static final ZoneId ZONE_OF_SPARKS_TESTS = ZoneId.of("America/Los_Angeles");
    private static final Pattern WIDEST_DECIMAL = Pattern.compile("decimal\\(38,(\\d+)\\)");
    private static final Pattern TINYINT = Pattern.compile("(?i)\\dy\\b");
    private static final Pattern SMALLINT = Pattern.compile("(?i)smallint|\\ds\\b");
    private static final Pattern QUOTED_FRACTION = Pattern.compile("'-?\\d+\\.\\d+'");

    /** The words with which the manual's entry starts. */
    final String heading;

    Difference(String heading) {
        this.heading = heading;
    }

    boolean explains(Recorded spark, Answer tenon) {
        return switch (this) {
            case TIME_ZONE ->
                tenon.value() != null
                        && ((tenon.type() == Type.TIMESTAMP
                                        && tenon.value().equals(Timestamps.parse(spark.answer(), ZONE_OF_SPARKS_TESTS)))
                                || showsSessionZone(spark, tenon));
            case WIDE_NUMBERS -> isOverflow(spark, tenon) || hasNarrowPart(spark, tenon);
            case EXACT_DECIMALS -> tenon.value() instanceof BigDecimal exact && isBeyond38Digits(spark, exact);
            case NOT_FINITE ->
                tenon.isCountedNull()
                        && (spark.answer().matches("-?Infinity|NaN|[-+]\\d{4,}-\\d\\d-\\d\\d.*")
                                || spark.sql().matches(".*'(-?Infinity|NaN)'.*"));
            case TRUNCATION -> tenon.value() != null && failsOnAFraction(spark);
            case SHIFTED_TEXT ->
                tenon.type() == Type.TIMESTAMP
                        && spark.sql().contains("interval")
                        && spark.type().equals("string")
                        && tenon.text().equals(spark.answer());
            case MORE_IS_TAKEN -> spark.isRefusal();
        };
    }

    /** Spark prints the session zone's offset, or converts from that zone where the call names only the other. */
    private static boolean showsSessionZone(Recorded spark, Answer tenon) {
        return (spark.answer().endsWith("-0700") && tenon.text().endsWith("+0000"))
                || spark.sql().matches("convert_timezone\\([^,]*,[^,]*");
    }

    /** Spark fails, or gives NULL, or wraps around. */
    private static boolean isOverflow(Recorded spark, Answer tenon) {
        if (tenon.value() instanceof Long whole && tenon.type() == Type.LONG) {
            long narrowed = TINYINT.matcher(spark.sql()).find()
                    ? whole.byteValue()
                    : SMALLINT.matcher(spark.sql()).find() ? whole.shortValue() : whole.intValue();
            boolean fits = whole == narrowed;
            boolean wraps =
                    spark.type().matches("(tiny|small)?int") && spark.answer().equals(String.valueOf(narrowed));
            return !fits
                    && (spark.isError()
                            || (spark.type().equals("int") && spark.answer().equals("NULL"))
                            || wraps);
        }
        return tenon.isCountedNull()
                && spark.file().startsWith("nonansi/")
                && spark.answer().matches("-?922337203685477\\d{4}|F{16}|18446744073709551615");
    }

    /** A part of the expression overflows, or is rounded to a float, though the whole does not show it. */
    private static boolean hasNarrowPart(Recorded spark, Answer tenon) {
        return spark.sql().contains("(2147483647 + 1)")
                || (spark.sql().contains("(9223372036854775807L + 1L)") && tenon.isCountedNull())
                || (spark.sql().contains("(int(") && spark.shown().equals("CAST_OVERFLOW"))
                || spark.sql().matches(".*float\\('\\d{9,}.*");
    }

    private static boolean isBeyond38Digits(Recorded spark, BigDecimal exact) {
        Matcher type = WIDEST_DECIMAL.matcher(spark.type());
        if (!type.matches()) {
            return spark.shown().matches("NUMERIC_VALUE_OUT_OF_RANGE.*|DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION");
        }
        BigDecimal rounded = exact.setScale(Integer.parseInt(type.group(1)), RoundingMode.HALF_UP);
        return spark.answer().equals(rounded.precision() > 38 ? "NULL" : rounded.toPlainString());
    }

    private static boolean failsOnAFraction(Recorded spark) {
        boolean badCast = spark.shown().equals("CAST_INVALID_INPUT")
                || (spark.file().startsWith("try_cast") && spark.answer().equals("NULL"));
        return (badCast && QUOTED_FRACTION.matcher(spark.sql()).find())
                || spark.answer().contains("Rounding necessary");
    }
}
