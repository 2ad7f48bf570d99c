package dev.tenon.join.spec;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;

/**
 * A feed's columns, and the settings by which text becomes their values.
 *
 * @param timezone the zone of timestamps that name none
 * @param nulls spellings that are NULL in every column
 */
public record Schema(List<Column> columns, ZoneId timezone, Set<String> nulls) {
    public static Schema of(List<Column> columns) {
        return new Schema(columns, ZoneOffset.UTC, Set.of());
    }
}
