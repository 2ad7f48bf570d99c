package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.Type.Kind;
import dev.tenon.core.value.Values;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns compact JSON into an array, a map or a struct. */
final class JsonReading {
    /** Counts the fields that FROM_JSON makes NULL. It is null for a CAST, which fails as a whole. */
    private final @Nullable Failures badFields;

    private JsonReading(@Nullable Failures badFields) {
        this.badFields = badFields;
    }

    /** Reads as CAST does: each scalar is cast, and one that cannot be is a failure. */
    static @Nullable Object cast(Type type, String json) {
        return new JsonReading(null).read(type, json);
    }

    /**
     * Reads as Spark's FROM_JSON does. A field whose JSON is of another type is NULL, and is counted. Text that cannot
     * be read at all gives a struct of NULLs, or NULL for an array or a map.
     */
    static @Nullable Object permissive(Type type, String text, Failures failures) {
        if (text.isBlank()) {
            return null;
        }
        try {
            String json = JsonText.compact(text);
            boolean isOneOfMany =
                    type.kind() == Kind.ARRAY && type.element().kind() == Kind.STRUCT && json.startsWith("{");
            return new JsonReading(failures).read(type, isOneOfMany ? "[" + json + "]" : json);
        } catch (EvaluationFailure | ArithmeticException | DateTimeException | IllegalArgumentException e) {
            failures.add();
            return type.kind() == Kind.STRUCT
                    ? Values.list(Collections.nCopies(type.fields().size(), null))
                    : null;
        }
    }

    private @Nullable Object read(Type type, @Nullable String json) {
        if (json == null || json.equals("null")) {
            return null;
        } else if (!type.isNested()) {
            return scalar(type, json);
        } else if (json.charAt(0) != (type.kind() == Kind.ARRAY ? '[' : '{')) {
            throw new EvaluationFailure();
        } else if (type.kind() == Kind.ARRAY) {
            NestedValues.ArrayBuilder array = new NestedValues.ArrayBuilder();
            JsonText.elements(json).forEach(element -> array.add(read(type.element(), element)));
            return array.build();
        }
        Map<String, String> members = JsonText.members(json);
        if (type.kind() == Kind.MAP) {
            NestedValues.MapBuilder map = new NestedValues.MapBuilder();
            members.forEach((key, value) -> map.put(key, read(type.element(), value)));
            return map.build();
        }
        List<@Nullable Object> fields = new ArrayList<>();
        type.fields().forEach(field -> fields.add(field(field.type(), member(members, field.name()))));
        return Values.list(fields);
    }

    /** Spark's FROM_JSON takes only the exact name, whereas a CAST ignores case as the rest of SQL does. */
    private @Nullable String member(Map<String, String> members, String name) {
        return members.containsKey(name) || badFields != null
                ? members.get(name)
                : members.keySet().stream()
                        .filter(name::equalsIgnoreCase)
                        .findFirst()
                        .map(members::get)
                        .orElse(null);
    }

    private @Nullable Object field(Type type, @Nullable String json) {
        if (badFields == null) {
            return read(type, json);
        }
        try {
            return read(type, json);
        } catch (EvaluationFailure | ArithmeticException | DateTimeException | IllegalArgumentException e) {
            badFields.add();
            return null;
        }
    }

    private @Nullable Object scalar(Type type, String json) {
        if (type == Type.JSON || type == Type.STRING) {
            return type == Type.JSON ? json : JsonText.unwrap(json);
        }
        if (badFields != null) {
            boolean isString = json.startsWith("\"");
            if (type == Type.LONG) {
                return Long.valueOf(json);
            } else if (type == Type.TIMESTAMP && !isString) {
                return CalendarTimes.checked(Math.multiplyExact(Long.parseLong(json), Unit.SECOND.micros()));
            } else if ((type == Type.DOUBLE && isString)
                    || (type == Type.DATE && !isString)
                    || (type == Type.BOOLEAN && !json.equals("true") && !json.equals("false"))) {
                throw new EvaluationFailure();
            }
        }
        return Casts.conversion(Type.JSON, type).apply(json);
    }
}
