package dev.tenon.engine.decode;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import dev.tenon.engine.encode.OutputRow;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts values to one column's type, or refuses them where something would be lost. Thread-safe. */
public final class ColumnReader {
    /** A number of up to this many characters always fits in a long. */
    private static final int SHORT_NUMBER_CHARS = 18;

    private final int position;
    private final Column column;
    private final Type type;
    private final Set<String> nulls;
    private final Json json;
    private final ColumnErrors errors;
    private final NumberReader numbers;
    private final TimeReader times;

    /** Whether settings affect what a value means, so that it must be read as text. */
    private final boolean needsText;

    private final @Nullable ColumnReader parent;
    private final @Nullable NestedReader nested;

    ColumnReader(Schema schema, int position, Json json, RecordLimits limits) {
        this(schema, schema.columns().get(position), position, null, json, limits);
    }

    private ColumnReader(
            Schema schema, Column column, int position, @Nullable ColumnReader parent, Json json, RecordLimits limits) {
        this.position = position;
        this.parent = parent;
        this.column = column;
        this.type = column.type();
        this.nulls = schema.nulls();
        this.json = json;
        this.errors = new ColumnErrors(column);
        this.numbers = new NumberReader(errors, limits, schema.text().decimalMark());
        this.times = new TimeReader(column, schema.timezone(), numbers);
        this.needsText = times.hasFormat() || !nulls.isEmpty();
        this.nested = type.isNested() ? new NestedReader(this, parts(schema, limits), json) : null;
    }

    /** Makes the readers of a struct's fields or of all elements, which have the settings of the column. */
    private List<ColumnReader> parts(Schema schema, RecordLimits limits) {
        List<ColumnReader> parts = new ArrayList<>();
        for (Type.Field field :
                type.kind() == Type.Kind.STRUCT ? type.fields() : List.of(new Type.Field("", type.element()))) {
            Column part = column.part(field.name(), field.type());
            parts.add(new ColumnReader(schema, part, parts.size(), this, json, limits));
        }
        return parts;
    }

    /** See {@link NestedReader#misspeltFields}. An optional column has none. */
    Stream<String> misspeltFields() {
        return nested == null || column.isOptional() ? Stream.empty() : nested.misspeltFields();
    }

    boolean isInOptionalColumn() {
        return parent == null ? column.isOptional() : parent.isInOptionalColumn();
    }

    /** The reader of the array, map or struct that this one reads a part of; null if it reads a whole column. */
    public @Nullable ColumnReader parent() {
        return parent;
    }

    /** The column's place in a row. */
    public int position() {
        return position;
    }

    public Column column() {
        return column;
    }

    /** The names that lead to the column's field; none if it reads no field. */
    public List<String> path() {
        return column.reads() instanceof Column.Field field ? field.path() : List.of();
    }

    /** The fix for a file that lacks the column on purpose. */
    public String howToMakeOptional() {
        return "if the file may lack it, add optional: true to it, as in %s: {type: %s, optional: true}"
                .formatted(
                        column.name(),
                        column.namesUnit()
                                ? "timestamp(" + column.epochUnit().toString().toLowerCase(Locale.ROOT) + ")"
                                : type.yamlLabel());
    }

    public BadRow refuse(String value, String cause, String fix) {
        return errors.of(value, cause, fix);
    }

    /**
     * Converts one of the values that a {@link TypedRecord} holds. One of the column's own type is taken as it is. Any
     * other goes by its text, so that every format meets the same guards, and a refusal can quote it.
     *
     * @throws IOException if a nested value is over the limits of JSON
     */
    public @Nullable Object read(@Nullable Object value) throws IOException, BadRow {
        if (value == null) {
            return null;
        } else if (value instanceof String text) {
            return fromString(text);
        } else if (value instanceof Boolean && type == Type.BOOLEAN) {
            return value;
        } else if (nested != null && JsonValues.isNested(value)) {
            return nested.read(value, ValueEncoding.PLAIN);
        } else if (value instanceof Boolean || JsonValues.isNested(value)) {
            return fromCompact(json.print(value));
        }
        Object same = needsText ? null : ofOwnType(value);
        if (same != null) {
            return same;
        }
        return JsonValues.isNumber(value) ? fromNumber(JsonValues.text(value)) : fromString(JsonValues.text(value));
    }

    /** Converts an array or an object for a column of a nested type, with the encoding of the values in it. */
    public Object readNested(Object value, ValueEncoding encoding) throws IOException, BadRow {
        return requireNonNull(nested).read(value, encoding);
    }

    private @Nullable Object ofOwnType(Object value) {
        return switch (type.kind()) {
            case LONG -> value instanceof Long ? value : null;
            case DOUBLE -> value instanceof Double ? value : null;
            case DECIMAL -> value instanceof BigDecimal number && numbers.isWithinLimits(number) ? number : null;
            case TIMESTAMP, DATE -> times.fromTyped(value);
            case STRING, BOOLEAN, JSON, ARRAY, MAP, STRUCT -> null;
        };
    }

    /** Converts and consumes the value at a parser's token, straight from its buffer for common values. */
    @Nullable
    Object fromJson(JsonParser parser) throws IOException, BadRow {
        JsonToken token = parser.currentToken();
        if (token == JsonToken.VALUE_STRING) {
            Long time = type == Type.TIMESTAMP && !needsText
                    ? times.quickly(parser.getTextCharacters(), parser.getTextOffset(), parser.getTextLength())
                    : null;
            return time != null ? time : fromString(parser.getText());
        }
        if (token.isNumeric()) {
            Object quick = needsText ? null : shortNumber(parser, token == JsonToken.VALUE_NUMBER_INT);
            return quick != null ? quick : fromNumber(parser.getText());
        }
        return token.isStructStart() && nested == null
                ? fromCompact(json.compact(parser))
                : read(JsonValues.read(parser));
    }

    private String fromCompact(String text) throws BadRow {
        if (type != Type.STRING && type != Type.JSON) {
            throw errors.wrongType(text);
        }
        return text;
    }

    /** The usual numbers, straight from the parser's buffer. Null leaves the rest to {@link #fromNumber}. */
    private @Nullable Object shortNumber(JsonParser parser, boolean whole) throws IOException, BadRow {
        int length = parser.getTextLength();
        if (type == Type.DOUBLE) {
            double number = parser.getDoubleValue();
            return number != 0 && Double.isFinite(number) ? number : null;
        }
        if (length > SHORT_NUMBER_CHARS) {
            return null;
        }
        if (type == Type.DECIMAL) {
            return shortDecimal(parser.getTextCharacters(), parser.getTextOffset(), length);
        }
        if (whole && type == Type.LONG) {
            return parser.getLongValue();
        }
        return whole && type == Type.TIMESTAMP ? times.fromCount(parser.getLongValue()) : null;
    }

    private static @Nullable BigDecimal shortDecimal(char[] text, int start, int length) {
        boolean negative = text[start] == '-';
        long unscaled = 0;
        int scale = 0;
        for (int i = negative ? 1 : 0; i < length; i++) {
            char c = text[start + i];
            if (c == '.') {
                scale = length - i - 1;
            } else if (c >= '0' && c <= '9') {
                unscaled = unscaled * 10 + (c - '0');
            } else {
                return null;
            }
        }
        return BigDecimal.valueOf(negative ? -unscaled : unscaled, scale);
    }

    private @Nullable Object fromNumber(String text) throws BadRow {
        if (isListedNull(text)) {
            return null;
        }
        if (type == Type.JSON) {
            return NumberSyntax.isPlain(text) ? text : json.quote(text);
        }
        return type == Type.DATE && !times.hasFormat()
                ? Long.valueOf(times.fromNumber(text))
                : convert(text, Notation.UNKNOWN);
    }

    /** The value of a JSON string. */
    public @Nullable Object fromString(String text) throws BadRow {
        if (isListedNull(text)) {
            return null;
        }
        return type == Type.STRING
                ? text
                : type == Type.JSON ? json.quote(text) : convert(text.strip(), Notation.UNKNOWN);
    }

    /** The value of text that has no type of its own, such as an attribute. A JSON column parses it. */
    public @Nullable Object fromText(String text) throws BadRow {
        return type == Type.JSON && !isListedNull(text) ? parsed(text) : fromString(text);
    }

    /** The value of a cell of a CSV file. */
    public @Nullable Object fromCell(String cell, Notation notation) throws BadRow {
        if (cell.isEmpty() || isListedNull(cell)) {
            return null;
        }
        if (type == Type.STRING) {
            return cell;
        }
        String text = cell.strip();
        if (isUsualNull(text) || isListedNull(text)) {
            return null;
        }
        boolean numeric = type == Type.LONG || type == Type.DOUBLE || type == Type.DECIMAL;
        return convert(numeric ? numbers.plain(text, notation) : text, notation);
    }

    /** Converts a value that already has a type to this column's type. */
    public @Nullable Object fromValue(Type from, Object value) throws BadRow {
        if (from == type) {
            return value instanceof BigDecimal number ? numbers.checked(number) : value;
        }
        return switch (from.kind()) {
            case TIMESTAMP -> fromString(Timestamps.print((Long) value));
            case DATE -> fromString(Timestamps.printDate((Long) value));
            case DECIMAL -> fromNumber(numbers.checked((BigDecimal) value).toPlainString());
            case LONG, DOUBLE -> fromNumber(value.toString());
            case STRING, BOOLEAN, JSON -> fromText(value.toString());
            case ARRAY, MAP, STRUCT -> fromText(OutputRow.print(from, value));
        };
    }

    /** Whether the feed's {@code nulls} has this spelling. */
    public boolean isListedNull(String text) {
        return needsText && nulls.contains(text);
    }

    private static boolean isUsualNull(String text) {
        return text.isEmpty()
                || (text.charAt(0) > '9' && (text.equals("NA") || text.equalsIgnoreCase("NULL") || text.equals("\\N")));
    }

    private @Nullable Object convert(String text, Notation notation) throws BadRow {
        return switch (type.kind()) {
            case STRING -> text;
            case LONG -> Long.valueOf(numbers.toLong(text));
            case DOUBLE -> Double.valueOf(numbers.toDouble(text));
            case DECIMAL -> numbers.toDecimal(text);
            case BOOLEAN -> Boolean.valueOf(truth(text));
            case TIMESTAMP, DATE -> times.fromText(text, notation);
            case JSON -> parsed(text);
            case ARRAY, MAP, STRUCT -> fromJsonText(text);
        };
    }

    /** Reads a nested value that is given as text, as a cell or a database's JSON column gives it. */
    private @Nullable Object fromJsonText(String text) throws BadRow {
        if (text.equals("null")) {
            return null;
        } else if (!text.startsWith("[") && !text.startsWith("{")) {
            throw errors.wrongType(text);
        }
        try {
            return read(json.parse(text));
        } catch (IOException e) {
            throw errors.of(
                    text,
                    "is not valid JSON, or is over a limit",
                    "correct the value, or declare the column as string");
        }
    }

    private boolean truth(String text) throws BadRow {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "t", "yes", "y", "1", "1.0" -> true;
            case "false", "f", "no", "n", "0", "0.0" -> false;
            default ->
                throw text.matches("-?\\d{1,18}")
                        ? errors.of(text, "is not a boolean", "correct the value, or declare the column as long")
                        : errors.wrongType(text);
        };
    }

    /** Parses text for a JSON column. Invalid JSON becomes a string, unless it starts like an object or an array. */
    private @Nullable String parsed(String text) throws BadRow {
        try (JsonParser parser = json.parser(text)) {
            JsonToken first = parser.nextToken();
            String value = first == null ? json.quote(text) : json.compact(parser);
            Json.expectEnd(parser);
            return first == JsonToken.VALUE_NULL ? null : value;
        } catch (IOException | BadRow e) {
            if (text.startsWith("{") || text.startsWith("[")) {
                throw errors.of(
                        text,
                        "is not valid JSON, or is over a limit",
                        "correct the value, or declare the column as string");
            }
            return json.quote(text);
        }
    }
}
