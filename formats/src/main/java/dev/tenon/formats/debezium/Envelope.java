package dev.tenon.formats.debezium;

import dev.tenon.engine.decode.FieldNames;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The envelopes that a source's row may come in. If the source declares an envelope's own fields, that is the row. */
@SuppressWarnings("ImmutableEnumChecker") // its lists cannot be changed
enum Envelope {
    CONNECT(List.of("payload"), List.of("schema")),
    CLOUD_EVENT(
            List.of("data", "data_base64"),
            List.of("specversion", "id", "source", "type", "time", "subject", "datacontenttype", "dataschema")),
    DEBEZIUM(List.of("after", "before"), List.of("op", "source", "transaction", "ts_ms", "ts_us", "ts_ns"));

    /** The envelope's fields that hold the row. */
    private final List<String> contents;

    private final List<String> standard;

    Envelope(List<String> contents, List<String> others) {
        this.contents = contents;
        this.standard = Stream.concat(contents.stream(), others.stream()).toList();
    }

    /** Whether the columns' paths are meant for the envelope itself, and not for the object inside it, if any. */
    boolean isReadBy(List<List<String>> paths, TopLevelFields outer, @Nullable TopLevelFields inner) {
        boolean readsOtherField = paths.stream().anyMatch(path -> has(outer, path.get(0)) && !startsIn(standard, path));
        if (readsOtherField && (this != CLOUD_EVENT || inner == null)) {
            // Only a CloudEvent has extensions, so this is a row that merely looks like an envelope.
            return true;
        } else if (paths.isEmpty()) {
            return this == DEBEZIUM;
        } else if (paths.stream().anyMatch(path -> leadsInto(inner, path) && !has(inner, path.get(0)))) {
            return true;
        } else if (paths.stream().anyMatch(path -> has(inner, path.get(0)) && !isOwn(outer, path))) {
            return false;
        } else if (paths.stream().allMatch(path -> isOwn(outer, path))) {
            // Names such as id fit both. Then the content wins, if it has them all.
            return !paths.stream().allMatch(path -> has(inner, path.get(0)) && !leadsInto(inner, path));
        }
        return paths.stream().anyMatch(path -> startsIn(contents, path) && !has(inner, path.get(0)));
    }

    private boolean isOwn(TopLevelFields outer, List<String> path) {
        return startsIn(standard, path) || has(outer, path.get(0));
    }

    /** Whether the path goes through the envelope into the row, as {@code after.id} does if the row has an id. */
    private boolean leadsInto(@Nullable TopLevelFields inner, List<String> path) {
        return path.size() > 1 && startsIn(contents, path) && has(inner, path.get(1));
    }

    private static boolean startsIn(List<String> fields, List<String> path) {
        return fields.stream().anyMatch(field -> FieldNames.match(field, path.get(0)));
    }

    private static boolean has(@Nullable TopLevelFields object, String field) {
        return object != null && object.find(field) != null;
    }
}
