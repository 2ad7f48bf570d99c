package dev.tenon.engine.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.spec.Expectation;
import dev.tenon.core.value.Type;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The rows of the side outputs: the reports of late rows, of rejected rows and of broken expectations. */
public final class SideRows {
    private static final int MAX_RAW_BYTES = 64_000;
    private static final OutputSchema LATE = new OutputSchema(
            List.of("source", "id", "row", "watermark"), List.of(Type.STRING, Type.STRING, Type.JSON, Type.TIMESTAMP));
    private static final OutputSchema REJECTED =
            new OutputSchema(List.of("source", "id", "reason", "raw"), Collections.nCopies(4, Type.STRING));

    private SideRows() {}

    public static OutputRow late(String source, String id, byte[] rowJson, long watermarkMicros) {
        return new OutputRow(LATE, new Object[] {source, id, new String(rowJson, UTF_8), watermarkMicros});
    }

    /** Returns the report of a rejected row, with the first 64 kB of its text. */
    public static OutputRow rejected(String source, String id, String reason, String raw) {
        return new OutputRow(REJECTED, new Object[] {source, id, reason, capped(raw)});
    }

    /** Returns the report of a broken expectation. It has the event's id and the row if one row broke it. */
    public static OutputRow violation(
            Expectation expectation, String message, @Nullable String id, byte @Nullable [] rowJson) {
        Map<String, @Nullable String> fields = new LinkedHashMap<>();
        fields.put("expectation", expectation.name());
        fields.put("source", expectation.source());
        fields.put("otherwise", expectation.otherwise().word());
        fields.put("reason", message);
        fields.put("id", id);
        fields.put("row", rowJson == null ? null : new String(rowJson, UTF_8));
        fields.values().removeIf(Objects::isNull);
        List<String> names = List.copyOf(fields.keySet());
        List<Type> types = names.stream()
                .map(name -> name.equals("row") ? Type.JSON : Type.STRING)
                .toList();
        return new OutputRow(new OutputSchema(names, types), fields.values().toArray());
    }

    private static String capped(String raw) {
        byte[] bytes =
                raw.substring(0, Math.min(raw.length(), MAX_RAW_BYTES + 1)).getBytes(UTF_8);
        if (bytes.length <= MAX_RAW_BYTES) {
            return raw;
        }
        int end = MAX_RAW_BYTES;
        while ((bytes[end] & 0xC0) == 0x80) { // Do not cut in the middle of a character.
            end--;
        }
        return new String(bytes, 0, end, UTF_8);
    }
}
