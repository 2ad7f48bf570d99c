package dev.tenon.tools.init;

import com.fasterxml.jackson.core.JsonParser;
import dev.tenon.core.spec.Column;
import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import dev.tenon.engine.decode.DateOrder;
import dev.tenon.engine.decode.JsonValues;
import java.io.IOException;
import java.math.BigInteger;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the values of one field have looked like, and the type that holds them all without loss. */
final class TypeInference {
    private static final Set<String> NULL_WORDS =
            Set.of("", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "\\N", "None", "NaN", "nan", "NaT");
    private static final Pattern NUMBER = Pattern.compile("-?(?:0|[1-9]\\d{0,99})(\\.\\d{1,100})?([eE][-+]?\\d{1,3})?");
    private static final Pattern NUMBER_WITH_COMMA = Pattern.compile(
            "-?(?:[1-9]\\d{0,2}(?:,\\d{3}){1,9}(?:\\.\\d+)?|(?:0|[1-9]\\d*|[1-9]\\d{0,2}(?:\\.\\d{3}){1,9}),\\d+)");
    private static final Pattern YEAR_LAST = Pattern.compile("\\d{1,2}([-/])\\d{1,2}\\1\\d{4}(\\D.*\\d:\\d.*)?");

    /** A number counts as an epoch time only from 1990 to 2100, so that the ranges of the units do not overlap. */
    private static final double FIRST_EPOCH_SECOND = 631_152_000;

    private static final double LAST_EPOCH_SECOND = 4_102_444_800.0;

    private enum Look {
        WHOLE,
        HUGE_WHOLE,
        FRACTION,
        EXPONENT,
        QUOTED_NUMBER,
        BOOLEAN,
        DATE,
        TIMESTAMP,
        STRUCTURE,
        ARRAY,
        /** Text that holds a JSON array, as a cell can. */
        ARRAY_AS_TEXT,
        TEXT
    }

    private final Set<Look> looks = EnumSet.noneOf(Look.class);
    private final Set<String> nullWords = new TreeSet<>();
    private final Set<DateOrder> dateOrders = EnumSet.noneOf(DateOrder.class);
    private @Nullable ShapeInference arrays;
    private Type structure = Type.JSON;
    private boolean hasYearLast;
    private double least = Double.POSITIVE_INFINITY;
    private double greatest = Double.NEGATIVE_INFINITY;

    void cell(String cell) {
        if (!cell.isBlank()) {
            text(cell.strip(), false);
        }
    }

    void jsonString(String text) {
        text(text, true);
    }

    void jsonLiteral(String text) {
        text(text, false);
    }

    /** Notes objects, which have this type unless the field has other values too. */
    void structure(Type type) {
        looks.add(Look.STRUCTURE);
        structure = type;
    }

    /** Consumes the array at the parser's token. */
    void array(JsonParser parser) throws IOException {
        looks.add(Look.ARRAY);
        arrays().read(parser, 0);
    }

    private ShapeInference arrays() {
        arrays = arrays == null ? new ShapeInference() : arrays;
        return arrays;
    }

    private boolean takesAsArray(String text) {
        try (JsonParser parser = JsonValues.UNLIMITED.createParser(text)) {
            parser.nextToken();
            arrays().read(parser, 0);
            return parser.nextToken() == null;
        } catch (IOException notJson) {
            return false;
        }
    }

    boolean isEmpty() {
        return looks.isEmpty();
    }

    /** Returns the spellings of NULL that were seen. They mean NULL only if the field is not a string. */
    Set<String> nullWords() {
        return nullWords;
    }

    /** Whether the values are dates that do not show if the day or the month comes first. */
    boolean hasAmbiguousDates() {
        return hasYearLast && dateOrders.size() != 1 && only(Look.DATE, Look.TIMESTAMP);
    }

    private void text(String text, boolean quoted) {
        if (looks.contains(Look.TEXT)) {
            return;
        }
        Matcher number = NUMBER.matcher(text);
        if (NULL_WORDS.contains(text)) {
            nullWords.add(text);
        } else if (number.matches()) {
            double value = Double.parseDouble(text);
            least = Math.min(least, value);
            greatest = Math.max(greatest, value);
            looks.add(quoted ? Look.QUOTED_NUMBER : lookOf(number));
        } else if (!quoted && (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"))) {
            looks.add(Look.BOOLEAN);
        } else if (!quoted && NUMBER_WITH_COMMA.matcher(text).matches()) {
            looks.add(Look.FRACTION);
        } else if (Timestamps.parse(text, ZoneOffset.UTC) != null) {
            looks.add(text.contains(":") || Timestamps.parseDate(text) == null ? Look.TIMESTAMP : Look.DATE);
        } else if (YEAR_LAST.matcher(text).matches()) {
            looks.add(text.contains(":") ? Look.TIMESTAMP : Look.DATE);
            hasYearLast = true;
            DateOrder.shownBy(text).ifPresent(dateOrders::add);
        } else if (!quoted && text.startsWith("[") && takesAsArray(text)) {
            looks.add(Look.ARRAY_AS_TEXT);
        } else {
            looks.add(!quoted && text.startsWith("{\"") ? Look.STRUCTURE : Look.TEXT);
        }
    }

    private static Look lookOf(Matcher number) {
        if (number.group(2) != null) {
            return Look.EXPONENT;
        }
        if (number.group(1) != null) {
            return Look.FRACTION;
        }
        return number.group().length() < 19 || new BigInteger(number.group()).bitLength() < Long.SIZE
                ? Look.WHOLE
                : Look.HUGE_WHOLE;
    }

    Column column(String name, List<String> path) {
        Optional<ChronoUnit> unit = NameHints.suggestsTime(name) ? epochUnit() : Optional.empty();
        return new Column(
                name,
                unit.isPresent() ? Type.TIMESTAMP : type(),
                new Column.Field(path),
                unit.orElse(ChronoUnit.MILLIS),
                null);
    }

    private Optional<ChronoUnit> epochUnit() {
        if (least > greatest || !only(Look.WHOLE, Look.FRACTION, Look.EXPONENT, Look.QUOTED_NUMBER, Look.TIMESTAMP)) {
            return Optional.empty();
        }
        return Stream.of(ChronoUnit.SECONDS, ChronoUnit.MILLIS, ChronoUnit.MICROS, ChronoUnit.NANOS)
                .filter(unit -> {
                    double seconds = unit.getDuration().toNanos() / 1e9;
                    return least * seconds >= FIRST_EPOCH_SECOND && greatest * seconds <= LAST_EPOCH_SECOND;
                })
                .findFirst();
    }

    Type type() {
        if (only(Look.ARRAY, Look.ARRAY_AS_TEXT) && nullWords.isEmpty()) {
            return arrays().type();
        } else if (looks.contains(Look.STRUCTURE) || looks.contains(Look.ARRAY)) {
            return only(Look.STRUCTURE) && nullWords.isEmpty() ? structure : Type.JSON;
        } else if (only(Look.WHOLE)) {
            return Type.LONG;
        } else if (only(Look.WHOLE, Look.HUGE_WHOLE) || hasAmbiguousDates()) {
            return Type.STRING;
        } else if (only(Look.WHOLE, Look.HUGE_WHOLE, Look.FRACTION)) {
            return Type.DECIMAL;
        } else if (only(Look.WHOLE, Look.FRACTION, Look.EXPONENT)) {
            return Type.DOUBLE;
        } else if (only(Look.BOOLEAN)) {
            return Type.BOOLEAN;
        } else if (only(Look.DATE)) {
            return Type.DATE;
        }
        return only(Look.DATE, Look.TIMESTAMP) ? Type.TIMESTAMP : Type.STRING;
    }

    private boolean only(Look... allowed) {
        return !looks.isEmpty() && List.of(allowed).containsAll(looks);
    }
}
