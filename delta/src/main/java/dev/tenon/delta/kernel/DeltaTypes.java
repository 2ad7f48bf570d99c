package dev.tenon.delta.kernel;

import dev.tenon.core.value.Type;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.BooleanType;
import io.delta.kernel.types.ByteType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.DateType;
import io.delta.kernel.types.DecimalType;
import io.delta.kernel.types.DoubleType;
import io.delta.kernel.types.FloatType;
import io.delta.kernel.types.IntegerType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.ShortType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampNTZType;
import io.delta.kernel.types.TimestampType;
import java.util.stream.IntStream;

/** Pairs Tenon's types with Delta's. */
final class DeltaTypes {
    /** The type that Spark gives a decimal of unknown precision. */
    private static final DecimalType DECIMAL = new DecimalType(38, 18);

    private DeltaTypes() {}

    /** Returns the type that a new table has for a result's column. */
    static DataType of(Type type) {
        return switch (type.kind()) {
            case STRING, JSON -> StringType.STRING;
            case LONG -> LongType.LONG;
            case DOUBLE -> DoubleType.DOUBLE;
            case DECIMAL -> DECIMAL;
            case BOOLEAN -> BooleanType.BOOLEAN;
            case TIMESTAMP -> TimestampType.TIMESTAMP;
            case DATE -> DateType.DATE;
            case ARRAY -> new ArrayType(of(type.element()), true);
            case MAP -> new MapType(StringType.STRING, of(type.element()), true);
            case STRUCT ->
                new StructType(type.fields().stream()
                        .map(field -> new StructField(field.name(), of(field.type()), true))
                        .toList());
        };
    }

    /** Returns the type of the column that reads a Delta type best. */
    static Type fitting(DataType type) {
        if (type instanceof StructType struct) {
            return Type.struct(struct.fields().stream()
                    .map(field -> new Type.Field(field.getName(), fitting(field.getDataType())))
                    .toList());
        } else if (type instanceof ArrayType array) {
            return Type.array(fitting(array.getElementType()));
        } else if (type instanceof MapType map) {
            return Type.map(fitting(map.getValueType()));
        } else if (type instanceof TimestampType || type instanceof TimestampNTZType) {
            return Type.TIMESTAMP;
        } else if (type instanceof LongType
                || type instanceof IntegerType
                || type instanceof ShortType
                || type instanceof ByteType) {
            return Type.LONG;
        } else if (type instanceof DoubleType || type instanceof FloatType) {
            return Type.DOUBLE;
        } else if (type instanceof DecimalType) {
            return Type.DECIMAL;
        }
        return type instanceof DateType ? Type.DATE : type instanceof BooleanType ? Type.BOOLEAN : Type.STRING;
    }

    /** Whether a table's column can hold a result's type. A struct may have further fields that allow NULL. */
    static boolean fits(Type type, DataType column) {
        return switch (type.kind()) {
            case ARRAY -> column instanceof ArrayType array && fits(type.element(), array.getElementType());
            case MAP ->
                column instanceof MapType map
                        && map.getKeyType() instanceof StringType
                        && fits(type.element(), map.getValueType());
            case STRUCT -> column instanceof StructType struct && fitsFields(type, struct);
            default ->
                column.equivalent(of(type))
                        || (type == Type.DECIMAL && column instanceof DecimalType)
                        || (type == Type.LONG && column instanceof IntegerType);
        };
    }

    private static boolean fitsFields(Type type, StructType struct) {
        int given = 0;
        for (StructField field : struct.fields()) {
            int position = positionOf(field, type);
            if (position < 0 ? !field.isNullable() : !fits(type.partAt(position), field.getDataType())) {
                return false;
            }
            given += position < 0 ? 0 : 1;
        }
        return given == type.fields().size();
    }

    /** Returns the position in a result's struct of the value for a field, or -1. Delta ignores the case of names. */
    static int positionOf(StructField field, Type struct) {
        return IntStream.range(0, struct.fields().size())
                .filter(at -> struct.fields().get(at).name().equalsIgnoreCase(field.getName()))
                .findFirst()
                .orElse(-1);
    }
}
