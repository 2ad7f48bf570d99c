package dev.tenon.engine.decode;

import dev.tenon.core.table.TableChange;
import dev.tenon.core.value.Type;
import dev.tenon.core.value.Values;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Converts an array or an object for a column of an array, a map or a struct. Each element or field has a {@link
 * ColumnReader} of its own, so it follows the rules of a column. Thread-safe.
 */
final class NestedReader {
    // The names come from the data, so those that are remembered are bounded.
    private static final int MAX_OTHER_NAMES = 100;
    private static final int MAX_NAME_CHARS = 100;

    private final ColumnReader whole;
    private final Type type;
    private final Json json;

    /** The readers of a struct's fields, or the one reader of all elements. */
    private final List<ColumnReader> parts;

    private final FieldTree fields;

    /** The fields of a struct that no object has had so far, even as null. */
    private final Set<String> absent = ConcurrentHashMap.newKeySet();

    /** The names that the objects have had in the meantime. */
    private final Set<String> seen = ConcurrentHashMap.newKeySet();

    NestedReader(ColumnReader whole, List<ColumnReader> parts, Json json) {
        this.whole = whole;
        this.type = whole.column().type();
        this.json = json;
        this.parts = parts;
        this.fields = new FieldTree(json, parts);
        type.fields().forEach(field -> absent.add(field.name()));
    }

    /**
     * Describes each field that no object has had, although one has had an undeclared field with a similar name. A
     * field that is merely absent is NULL, since objects often leave out what is rare.
     */
    Stream<String> misspeltFields() {
        List<String> unused = seen.stream()
                .filter(name -> type.fields().stream().noneMatch(field -> FieldNames.match(name, field.name())))
                .sorted()
                .toList();
        Stream<String> own = absent.stream()
                .sorted()
                .map(name -> FieldNames.nearest(name, unused)
                        .map(near -> "no record has the field %s in the column %s\n  did you mean %s?"
                                .formatted(name, whole.column().name(), ColumnErrors.shown(near))))
                .flatMap(Optional::stream);
        return Stream.concat(own, parts.stream().flatMap(ColumnReader::misspeltFields));
    }

    private void note(TypedRecord record, @Nullable Object[] values) {
        for (int i = 0; i < values.length; i++) {
            if (values[i] != null) {
                absent.remove(type.fields().get(i).name());
            }
        }
        for (String name : record.names()) {
            if (seen.size() < values.length + MAX_OTHER_NAMES && name.length() <= MAX_NAME_CHARS) {
                seen.add(name);
            }
        }
    }

    Object read(Object value, ValueEncoding encoding) throws IOException, BadRow {
        if (type.kind() == Type.Kind.ARRAY && value instanceof List<?> items) {
            List<@Nullable Object> elements = new ArrayList<>(items.size());
            for (Object item : items) {
                try {
                    elements.add(encoding.read(json.resolve(item), parts.get(0)));
                } catch (BadRow refusal) {
                    throw at("[" + elements.size() + "]", refusal);
                }
            }
            return unlessUnavailable(elements, Values.list(elements));
        } else if (type.kind() != Type.Kind.ARRAY && value instanceof TypedRecord record) {
            return type.kind() == Type.Kind.MAP ? map(record, encoding) : struct(record, encoding);
        }
        throw new ColumnErrors(whole.column()).wrongType(json.print(value));
    }

    private Object map(TypedRecord record, ValueEncoding encoding) throws IOException, BadRow {
        Map<String, @Nullable Object> entries = new HashMap<>();
        for (int i = 0; i < record.names().size(); i++) {
            String key = record.names().get(i);
            try {
                entries.put(key, encoding.read(json.resolve(record.values().get(i)), parts.get(0)));
            } catch (BadRow refusal) {
                // RedactedReasons takes the key out again, and relies on its having no colon.
                throw at("['" + ColumnErrors.shown(key).replace(':', ' ') + "']", refusal);
            }
        }
        return unlessUnavailable(entries.values(), Values.map(entries));
    }

    private Object struct(TypedRecord record, ValueEncoding encoding) throws IOException, BadRow {
        @Nullable Object[] values = new Object[parts.size()];
        fields.readRecord(record, encoding, values);
        if (!absent.isEmpty()) {
            note(record, values);
        }
        if (Arrays.stream(values).allMatch(Objects::isNull)) {
            refuseIfMisnamed(record);
        }
        for (int i = 0; i < values.length; i++) {
            if (values[i] instanceof BadRow refusal) {
                throw at("." + type.fields().get(i).name(), refusal);
            } else if (values[i] instanceof FieldTree.Null) {
                values[i] = null;
            }
        }
        return unlessUnavailable(Arrays.asList(values), Values.list(Arrays.asList(values)));
    }

    /**
     * Refuses an object that has none of the declared fields, as a record with none of the columns is refused. An
     * object may well have only fields that are not wanted, so one of them must also look like a declared one.
     */
    private void refuseIfMisnamed(TypedRecord record) throws BadRow {
        for (Type.Field field : type.fields()) {
            Optional<String> near = record.names().stream()
                    .filter(name -> FieldNames.isSlipFor(field.name(), name))
                    .findFirst();
            if (near.isPresent() && !whole.isInOptionalColumn()) {
                throw new BadRow(
                        "column %s: the object has none of the declared fields, but has %s; correct the name of the field %s, or add optional: true to the column"
                                .formatted(whole.column().name(), ColumnErrors.shown(near.get()), field.name()));
            }
        }
    }

    /** A database leaves a value out of a change as a whole, and marks that with a placeholder inside it. */
    private static Object unlessUnavailable(Iterable<@Nullable Object> parts, Object value) {
        for (Object part : parts) {
            if (part == TableChange.Unavailable.VALUE) {
                return TableChange.Unavailable.VALUE;
            }
        }
        return value;
    }

    /** Adds a step to the path in a refusal. The innermost step is added first, so each goes right after the name. */
    private BadRow at(String step, BadRow refusal) {
        String start = "column " + whole.column().name();
        return refusal.reason().startsWith(start)
                ? new BadRow(start + step + refusal.reason().substring(start.length()), refusal.ambiguous())
                : refusal;
    }
}
