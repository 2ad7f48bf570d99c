package dev.tenon.cdc.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.formats.debezium.CapturedRows;
import dev.tenon.join.spec.Feed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;

/** Writes Debezium's rows as JSON for one feed, with the names by which that reads them. One thread uses it. */
final class Images {
    private static final int MAX_SHAPES = 256;

    /**
     * How the rows of one schema are written.
     *
     * @param columns the database's name of each field
     * @param given for each field that is written, the one that Debezium gave
     * @param lacking the columns that the feed needs and such rows do not have
     */
    private record Shape(Schema schema, byte[] json, List<String> columns, List<Field> given, List<String> lacking) {}

    private final Feed feed;
    private final List<String> required;
    private final JsonConverter converter = new JsonConverter();
    private final IdentityHashMap<Schema, Map<Set<String>, Shape>> shapes = new IdentityHashMap<>();

    Images(Feed feed, List<String> required) {
        this.required = required;
        this.feed = feed;
        // By default, NULL would become the column's default.
        converter.configure(Map.of("schemas.enable", "false", "replace.null.with.default", "false"), false);
    }

    /** The columns that the feed needs and a row does not have. */
    List<String> lacking(Struct row) {
        return shape(row.schema(), Set.of()).lacking();
    }

    /** The database's names of the columns that a row has. */
    List<String> columns(Struct row) {
        return shape(row.schema(), Set.of()).columns();
    }

    CapturedRows.Image of(Struct row) {
        return of(row, Set.of(), Set.of());
    }

    /** With NULL in some columns, and the mark of a value that the database left out in others. */
    CapturedRows.Image of(Struct row, Set<String> nulls, Set<String> unavailable) {
        Shape shape = shape(row.schema(), unavailable);
        Struct written = new Struct(shape.schema());
        for (Field field : shape.schema().fields()) {
            Field given = shape.given().get(field.index());
            String column = shape.columns().get(given.index());
            if (unavailable.contains(column)) {
                written.put(field, CapturedRows.UNAVAILABLE);
            } else if (!nulls.contains(column) || !field.schema().isOptional()) {
                written.put(field, row.getWithoutDefault(given.name()));
            }
        }
        return new CapturedRows.Image(converter.fromConnectData("", shape.schema(), written), shape.json());
    }

    /** A struct as Debezium gave it. */
    String text(Struct struct) {
        return new String(converter.fromConnectData("", struct.schema(), struct), UTF_8);
    }

    private Shape shape(Schema schema, Set<String> unavailable) {
        if (shapes.size() > MAX_SHAPES) {
            shapes.clear();
        }
        Map<Set<String>, Shape> known = shapes.computeIfAbsent(schema, unused -> new HashMap<>());
        if (known.size() > MAX_SHAPES) {
            known.clear();
        }
        return known.computeIfAbsent(unavailable, unused -> newShape(schema, unavailable));
    }

    private Shape newShape(Schema schema, Set<String> unavailable) {
        List<String> columns = schema.fields().stream()
                .map(field -> PgOutput.ungarbled(field.name()))
                .toList();
        SchemaBuilder written = SchemaBuilder.struct();
        List<Field> given = new ArrayList<>();
        for (Field field : schema.fields()) {
            String column = columns.get(field.index());
            for (String name : namesOf(column, columns)) {
                written.field(name, unavailable.contains(column) ? Schema.STRING_SCHEMA : nullable(field.schema()));
                given.add(field);
            }
        }
        Schema built = written.build();
        List<String> lacking = required.stream()
                .filter(name -> Fields.match(name, columns).isEmpty())
                .toList();
        return new Shape(built, converter.asJsonSchema(built).toString().getBytes(UTF_8), columns, given, lacking);
    }

    /** A column keeps its name, unless the feed spells it with other separators. */
    private List<String> namesOf(String column, List<String> columns) {
        List<String> declared = Fields.of(feed).stream()
                .filter(name -> Fields.match(name, columns).equals(Optional.of(column)))
                .toList();
        return declared.stream().allMatch(column::equalsIgnoreCase) ? List.of(column) : declared;
    }

    /** A struct must keep the very schema that it was made with, and has a value wherever that is required. */
    private static Schema nullable(Schema schema) {
        if (schema.isOptional() || schema.type() == Schema.Type.STRUCT) {
            return schema;
        }
        boolean isMap = schema.type() == Schema.Type.MAP;
        return new ConnectSchema(
                schema.type(),
                true,
                null,
                schema.name(),
                schema.version(),
                schema.doc(),
                schema.parameters(),
                null,
                isMap ? schema.keySchema() : null,
                isMap || schema.type() == Schema.Type.ARRAY ? schema.valueSchema() : null);
    }
}
