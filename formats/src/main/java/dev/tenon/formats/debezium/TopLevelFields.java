package dev.tenon.formats.debezium;

import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.FieldNames;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.JsonValues;
import dev.tenon.engine.decode.RawRecord;
import dev.tenon.engine.decode.TypedRecord;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The fields at the top of one record, by name. The objects among them are read only when they are needed. */
final class TopLevelFields {
    private static final Pattern BLANK = Pattern.compile("|0(\\.0+)?|false|AA==|1970-01-01[T0:.Z]*");

    private final RawRecord record;
    private final Json json;
    private final Map<String, @Nullable Object> values = new LinkedHashMap<>();

    TopLevelFields(RawRecord record, Json json) throws BadRow {
        this.record = record;
        this.json = json;
        TypedRecord fields = record.outline(json);
        for (int i = 0; i < fields.names().size(); i++) {
            values.put(fields.names().get(i), fields.values().get(i));
        }
    }

    RawRecord record() {
        return record;
    }

    Set<String> names() {
        return values.keySet();
    }

    boolean has(String name) {
        return values.containsKey(name);
    }

    /** The name of the member that a column reads by this name, if there is one. */
    @Nullable
    String find(String wanted) {
        return has(wanted) ? wanted : FieldNames.meant(wanted, names()).orElse(null);
    }

    /** Whether it is NULL, or the zero, empty text or epoch that Debezium gives a column that cannot be NULL. */
    boolean isBlank(String name) {
        String text = text(name);
        return text == null ? values.get(name) == null : BLANK.matcher(text).matches();
    }

    boolean isNull(String name) {
        return has(name) && values.get(name) == null;
    }

    /** The text of a value that is neither null nor nested. */
    @Nullable
    String text(String name) {
        Object value = values.get(name);
        return value == null || JsonValues.isNested(value) ? null : JsonValues.text(value);
    }

    @Nullable
    RawRecord object(String name) {
        return values.get(name) instanceof RawRecord object ? object : null;
    }

    /** The fields of a nested object, or null if the value is no object. */
    @Nullable
    TopLevelFields fields(String name) throws BadRow {
        return values.get(name) instanceof RawRecord object ? new TopLevelFields(object, json) : null;
    }

    /** The {@link #text} of each field that has one and starts with a prefix, by its name in lower case. */
    Map<String, String> texts(String prefix) {
        Map<String, String> texts = new HashMap<>();
        for (String name : names()) {
            String text = name.startsWith(prefix) ? text(name) : null;
            if (text != null) {
                texts.put(name.toLowerCase(Locale.ROOT), text);
            }
        }
        return texts;
    }

    /** Whether this is Kafka Connect's wrapper, and not a row that happens to have a payload. */
    boolean isWrapper() {
        return (object("payload") != null || isNull("payload"))
                && (values.size() == 1 || (values.size() == 2 && (object("schema") != null || isNull("schema"))));
    }
}
