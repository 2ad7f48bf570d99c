package dev.tenon.delta.kernel;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.value.Type;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.FieldNames;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.engine.decode.TypedRecord;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.BasePrimitiveType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampType;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;

/** Compares a feed's columns with a Delta table's schema. */
record DeclaredColumns(Feed feed, TableDirectory table) {
    private static final String PHYSICAL_NAME = "delta.columnMapping.physicalName";
    private static final LocalDateTime SAMPLE_TIME = LocalDateTime.of(2025, 3, 1, 0, 0);

    /** For each column that the schema lacks, or has with a type that can never be read, the cause and the fix. */
    List<String> problems(StructType schema) {
        List<String> problems = new ArrayList<>();
        for (Column column : feed.schema().columns()) {
            if (!(column.reads() instanceof Column.Field field)) {
                continue;
            }
            List<StructField> found = find(schema, field.path());
            String name = String.join(".", field.path());
            if (!isThere(found, field.path()) && !column.isOptional()) {
                DataType parent =
                        found.isEmpty() ? schema : found.get(found.size() - 1).getDataType();
                String has =
                        parent instanceof StructType struct ? "; it has " + String.join(", ", struct.fieldNames()) : "";
                problems.add(
                        "%s has no column %s for %s.%s%s\n  correct the name, or give the column another: {type: %s, path: NAME}; to have it NULL, declare it as {type: %6$s, optional: true}"
                                .formatted(
                                        table.path(),
                                        name,
                                        feed.name(),
                                        column.name(),
                                        has,
                                        column.type().yamlLabel()));
            } else if (found.size() == field.path().size()) {
                DataType type = found.get(found.size() - 1).getDataType();
                if (!canRead(column, type)) {
                    String declared = feed.name() + "." + column.name();
                    problems.add("the column %s of %s is of the type %s, which %s cannot take as %s\n  declare it as %s"
                            .formatted(
                                    name,
                                    table.path(),
                                    nameOf(type),
                                    declared,
                                    column.type().described(),
                                    DeltaTypes.fitting(type).yamlLabel() + (type.isNested() ? ", or as json" : "")));
                }
            }
        }
        return problems;
    }

    /** The columns that a later schema has and an earlier one lacks. */
    List<Column> addedSince(StructType earlier, StructType later) {
        return feed.schema().columns().stream()
                .filter(column -> column.reads() instanceof Column.Field field
                        && !isThere(find(earlier, field.path()), field.path())
                        && isThere(find(later, field.path()), field.path()))
                .toList();
    }

    /** Whether column mapping shows that the earlier schema has this column too, under another name. */
    static boolean isRenamed(Column column, StructType earlier, StructType later) {
        DataType type = earlier;
        for (StructField field : find(later, ((Column.Field) column.reads()).path())) {
            Optional<StructField> same = type instanceof StructType struct
                    ? struct.fields().stream()
                            .filter(each -> physicalName(each).equals(physicalName(field)))
                            .findFirst()
                    : Optional.empty();
            if (same.isEmpty()) {
                return false;
            }
            type = same.get().getDataType();
        }
        return true;
    }

    private static Object physicalName(StructField field) {
        return Objects.requireNonNullElse(field.getMetadata().get(PHYSICAL_NAME), field.getName());
    }

    /** The fields along a path, as far as it leads through structs. */
    private static List<StructField> find(StructType schema, List<String> path) {
        List<StructField> found = new ArrayList<>();
        DataType type = schema;
        for (String name : path) {
            Optional<StructField> field = type instanceof StructType struct
                    ? FieldNames.meant(name, struct.fieldNames()).map(struct::get)
                    : Optional.empty();
            if (field.isEmpty()) {
                break;
            }
            found.add(field.get());
            type = field.get().getDataType();
        }
        return found;
    }

    /** Whether a path can exist. Any path into a map or a JSON string can, since no schema says what those hold. */
    private static boolean isThere(List<StructField> found, List<String> path) {
        DataType last = found.isEmpty() ? null : found.get(found.size() - 1).getDataType();
        return found.size() == path.size() || last instanceof MapType || last instanceof StringType;
    }

    /** Whether a column can read a Delta type. It converts sample values, so that it agrees with the real decoding. */
    private static boolean canRead(Column column, DataType type) {
        if (column.type().isNested() && type.isNested()) {
            return canReadParts(column, type);
        }
        List<Object> samples = switch (DeltaTypes.fitting(type).kind()) {
            case STRING -> List.of();
            case LONG, DOUBLE, DECIMAL -> column.format() == null ? List.of(0L, 1L) : List.of();
            case BOOLEAN -> List.of(true);
            case DATE -> List.of(SAMPLE_TIME.toLocalDate());
            case TIMESTAMP ->
                List.of(type instanceof TimestampType ? SAMPLE_TIME.toInstant(ZoneOffset.UTC) : SAMPLE_TIME);
            case JSON, ARRAY, MAP, STRUCT -> List.of(new TypedRecord());
        };
        RowDecoder decoder = new RowDecoder(Schema.of(List.of(new Column(
                "v",
                column.type(),
                new Column.Field(List.of("v")),
                column.epochUnit(),
                column.format(),
                false,
                column.namesUnit()))));
        return samples.isEmpty() || samples.stream().anyMatch(sample -> converts(decoder, sample));
    }

    /** A struct's field that the table lacks is taken for a mistake, unless the column is optional. */
    private static boolean canReadParts(Column column, DataType type) {
        Type declared = column.type();
        if (declared.kind() == Type.Kind.ARRAY || type instanceof ArrayType) {
            return declared.kind() == Type.Kind.ARRAY
                    && type instanceof ArrayType array
                    && canRead(column.part("", declared.element()), array.getElementType());
        } else if (declared.kind() == Type.Kind.MAP) {
            return type instanceof MapType map
                    ? canRead(column.part("", declared.element()), map.getValueType())
                    : ((StructType) type)
                            .fields().stream()
                                    .allMatch(
                                            field -> canRead(column.part("", declared.element()), field.getDataType()));
        }
        return !(type instanceof StructType struct)
                || declared.fields().stream()
                        .allMatch(field -> FieldNames.meant(field.name(), struct.fieldNames())
                                .map(name -> canRead(
                                        column.part("", field.type()),
                                        struct.get(name).getDataType()))
                                .orElse(column.isOptional()));
    }

    private static boolean converts(RowDecoder decoder, Object value) {
        try {
            decoder.decode(new TypedRecord().add("v", value), FeedDecoder.NO_ATTRIBUTES);
            return true;
        } catch (BadRow refused) {
            return false;
        }
    }

    private static String nameOf(DataType type) {
        return type instanceof BasePrimitiveType
                ? type.toString()
                : type.getClass().getSimpleName().replace("Type", "").toLowerCase(Locale.ROOT);
    }
}
