package dev.tenon.tools.init;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.core.value.Type;
import java.io.IOException;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The shapes that the JSON values at one place have had, and the type that holds them all. */
final class ShapeInference {
    /** An object with more fields is taken for a map. */
    static final int MAX_STRUCT_FIELDS = 50;

    private static final int MAX_DEPTH = 5;

    private enum Shape {
        STRING,
        NUMBER,
        BOOLEAN,
        ARRAY,
        OBJECT,
        TOO_DEEP
    }

    private final Set<Shape> shapes = EnumSet.noneOf(Shape.class);
    private final TypeInference scalars = new TypeInference();
    private final Map<String, ShapeInference> fields = new LinkedHashMap<>();

    /** An array's elements, or the values of all the fields of an object beyond the first few. */
    private @Nullable ShapeInference rest;

    /** Consumes the value at the parser's token. */
    void read(JsonParser parser, int depth) throws IOException {
        JsonToken token = parser.currentToken();
        if (token.isStructStart() && depth >= MAX_DEPTH) {
            shapes.add(Shape.TOO_DEEP);
            parser.skipChildren();
        } else if (token == JsonToken.START_ARRAY) {
            shapes.add(Shape.ARRAY);
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                rest().read(parser, depth + 1);
            }
        } else if (token == JsonToken.START_OBJECT) {
            shapes.add(Shape.OBJECT);
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                parser.nextToken();
                boolean isKept = fields.size() < MAX_STRUCT_FIELDS || fields.containsKey(name);
                (isKept ? fields.computeIfAbsent(name, any -> new ShapeInference()) : rest()).read(parser, depth + 1);
            }
        } else if (token == JsonToken.VALUE_STRING) {
            shapes.add(Shape.STRING);
            scalars.jsonString(parser.getText());
        } else if (token != JsonToken.VALUE_NULL) {
            shapes.add(token.isBoolean() ? Shape.BOOLEAN : Shape.NUMBER);
            scalars.jsonLiteral(parser.getText());
        }
    }

    private ShapeInference rest() {
        rest = rest == null ? new ShapeInference() : rest;
        return rest;
    }

    /** Returns the type, which is json where the shapes are mixed or nothing shows them. */
    Type type() {
        if (shapes.size() != 1) {
            return Type.JSON;
        }
        return switch (shapes.iterator().next()) {
            case STRING -> scalars.nullWords().isEmpty() ? scalars.type() : Type.STRING;
            case NUMBER, BOOLEAN -> scalars.nullWords().isEmpty() ? scalars.type() : Type.JSON;
            case ARRAY -> rest == null || rest.type() == Type.JSON ? Type.JSON : Type.array(rest.type());
            case OBJECT -> rest == null ? struct() : map(rest);
            case TOO_DEEP -> Type.JSON;
        };
    }

    private Type struct() {
        if (fields.isEmpty() || fields.containsKey("")) {
            return Type.JSON;
        }
        return Type.struct(fields.entrySet().stream()
                .map(field -> new Type.Field(field.getKey(), field.getValue().type()))
                .toList());
    }

    private Type map(ShapeInference others) {
        List<Type> types = fields.values().stream()
                .filter(field -> !field.shapes.isEmpty())
                .map(ShapeInference::type)
                .toList();
        return mapOf(types) == Type.map(others.type()) ? mapOf(types) : Type.JSON;
    }

    /** Returns the type of a map whose values have had these types, or json unless they are all one. */
    static Type mapOf(Collection<Type> values) {
        Set<Type> types = Set.copyOf(values);
        return types.size() != 1 || types.contains(Type.JSON)
                ? Type.JSON
                : Type.map(types.iterator().next());
    }
}
