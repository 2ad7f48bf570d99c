package dev.tenon.cdc.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.cdc.CapturedRows;
import java.util.IdentityHashMap;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;

/** Writes Debezium's rows as JSON. One thread uses it. */
final class Images {
    private static final int MAX_SCHEMAS = 256;

    private final JsonConverter converter = new JsonConverter();
    private final IdentityHashMap<Schema, byte[]> schemas = new IdentityHashMap<>();

    Images() {
        // By default, NULL would become the column's default.
        converter.configure(Map.of("schemas.enable", "false", "replace.null.with.default", "false"), false);
    }

    CapturedRows.Image of(Struct row) {
        if (schemas.size() > MAX_SCHEMAS) {
            schemas.clear();
        }
        return new CapturedRows.Image(
                converter.fromConnectData("", row.schema(), row),
                schemas.computeIfAbsent(
                        row.schema(),
                        schema -> converter.asJsonSchema(schema).toString().getBytes(UTF_8)));
    }
}
