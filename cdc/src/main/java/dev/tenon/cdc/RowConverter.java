package dev.tenon.cdc;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.decode.TypedRecord;
import dev.tenon.formats.debezium.CapturedRows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Turns Debezium's rows into records for one feed, under the names that the feed uses. It is not thread-safe. */
final class RowConverter {
    private static final int MAX_SHAPES = 256;

    /**
     * The records for the rows of one schema.
     *
     * @param columns the database's name of each of Debezium's fields
     * @param given for each of the record's names, the field that Debezium gave
     * @param lacking the columns that the feed needs and such rows do not have
     */
    private record Shape(
            List<String> names, TypedRecord schema, List<String> columns, List<Field> given, List<String> lacking) {}

    private final Feed feed;
    private final List<String> required;

    private final IdentityHashMap<Schema, Map<Set<String>, Shape>> shapes = new IdentityHashMap<>();

    RowConverter(Feed feed, List<String> required) {
        this.required = required;
        this.feed = feed;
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

    /** Converts a row, with NULL in {@code nulls} and a placeholder in the columns that the database did not log. */
    CapturedRows.Image of(Struct row, Set<String> nulls, Set<String> unavailable) {
        Shape shape = shape(row.schema(), unavailable);
        List<@Nullable Object> values = new ArrayList<>(shape.given().size());
        for (Field field : shape.given()) {
            String column = shape.columns().get(field.index());
            // A struct that is required has a value in every row.
            boolean isNull = nulls.contains(column)
                    && (field.schema().isOptional() || field.schema().type() != Schema.Type.STRUCT);
            Object value = isNull ? null : ConnectValues.of(field.schema(), row.getWithoutDefault(field.name()));
            values.add(unavailable.contains(column) ? CapturedRows.UNAVAILABLE : value);
        }
        return new CapturedRows.Image(new TypedRecord(shape.names(), values), shape.schema());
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
                .map(field -> PgOutput.redecoded(field.name()))
                .toList();
        List<String> names = new ArrayList<>();
        List<TypedRecord> described = new ArrayList<>();
        List<Field> given = new ArrayList<>();
        for (Field field : schema.fields()) {
            String column = columns.get(field.index());
            for (String name : namesOf(column, columns)) {
                names.add(name);
                described.add(
                        ConnectValues.describe(unavailable.contains(column) ? Schema.STRING_SCHEMA : field.schema())
                                .add("field", name));
                given.add(field);
            }
        }

        List<String> lacking = ColumnMapping.lacking(required, columns);
        return new Shape(names, new TypedRecord().add("fields", described), columns, given, lacking);
    }

    /** A column keeps its name, unless the feed spells it with other separators. */
    private List<String> namesOf(String column, List<String> columns) {
        List<String> declared = ColumnMapping.of(feed).stream()
                .filter(name -> ColumnMapping.match(name, columns).equals(Optional.of(column)))
                .toList();
        return declared.stream().allMatch(column::equalsIgnoreCase) ? List.of(column) : declared;
    }
}
