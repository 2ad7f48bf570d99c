package dev.tenon.formats.debezium;

import dev.tenon.engine.decode.FeedDecoder;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a PostgreSQL event's {@code before} holds the table's key. Without REPLICA IDENTITY FULL the database
 * logs only the primary key, and Debezium fills the other fields with NULL, zero, empty text or the column's default.
 */
final class BeforeImages {
    private BeforeImages() {}

    /**
     * Whether the old row's key fields hold real values, and not Debezium's fillers.
     *
     * @param isOfKey whether the table's key reads a field
     * @param primaryKey the record's key, where that names its fields
     */
    static boolean holdsKey(
            TopLevelFields before,
            @Nullable TopLevelFields after,
            Predicate<String> isOfKey,
            @Nullable TopLevelFields primaryKey) {
        List<String> fields = before.names().stream()
                .filter(field -> !field.startsWith(FeedDecoder.ADDED_PREFIX))
                .toList();
        // Where nothing names the primary key, it is taken to start with the first column.
        Predicate<String> isPrimary = primaryKey != null
                ? primaryKey::has
                : fields.isEmpty() || isOfKey.test(fields.get(0)) ? isOfKey : fields.get(0)::equals;
        int filled = 0;
        int blanked = 0;
        boolean keyIsBlank = false;
        for (String field : fields.stream().filter(isPrimary.negate()).toList()) {
            if (isOfKey.test(field)) {
                keyIsBlank |= before.isBlank(field);
            } else if (!before.isBlank(field)) {
                filled++;
            } else if (after == null || !after.isBlank(field)) {
                blanked++;
            }
        }
        return !keyIsBlank || filled > blanked;
    }
}
