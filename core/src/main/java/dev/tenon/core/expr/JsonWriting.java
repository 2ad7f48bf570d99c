package dev.tenon.core.expr;

import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import dev.tenon.core.value.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The ways in which a value becomes JSON text. */
enum JsonWriting {
    /** As a result has it. */
    AS_RESULTS,
    /** As Spark's TO_JSON does: without the fields that are NULL, and with times to the millisecond at least. */
    AS_SPARK;

    String write(Type type, @Nullable Object value) {
        StringBuilder out = new StringBuilder();
        append(out, type, value);
        return out.toString();
    }

    private void append(StringBuilder out, Type type, @Nullable Object value) {
        if (value == null) {
            out.append("null");
        } else if (type.kind() == Type.Kind.MAP) {
            int start = out.append('{').length();
            Values.asMap(value).forEach((key, each) -> append(label(out, start, key), type.element(), each));
            out.append('}');
        } else if (type.kind() == Type.Kind.ARRAY) {
            int start = out.append('[').length();
            Values.asList(value)
                    .forEach(each -> append(out.append(out.length() > start ? "," : ""), type.element(), each));
            out.append(']');
        } else if (type.kind() == Type.Kind.STRUCT) {
            int start = out.append('{').length();
            List<@Nullable Object> fields = Values.asList(value);
            for (int i = 0; i < fields.size(); i++) {
                if (fields.get(i) != null || this == AS_RESULTS) {
                    append(label(out, start, type.fields().get(i).name()), type.partAt(i), fields.get(i));
                }
            }
            out.append('}');
        } else {
            out.append(scalar(type, value));
        }
        Text.checkLength(out.length());
    }

    private static StringBuilder label(StringBuilder out, int start, String name) {
        return out.append(out.length() > start ? "," : "")
                .append(JsonText.quote(name))
                .append(':');
    }

    private String scalar(Type type, Object value) {
        if (type == Type.TIMESTAMP) {
            String time = Timestamps.print((Long) value);
            return JsonText.quote(this == AS_SPARK && time.indexOf('.') < 0 ? time.replace("Z", ".000Z") : time);
        }
        String text = (String) Casts.toText(type).apply(value);
        boolean isString = type == Type.STRING
                || type == Type.DATE
                || (value instanceof Double number && !Double.isFinite(number));
        return isString ? JsonText.quote(text) : text;
    }
}
