package dev.tenon.core.spec;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;

/**
 * A feed's columns, and the settings by which text becomes their values.
 *
 * @param timezone the zone of timestamps that name none
 * @param nulls spellings that are NULL in every column
 * @param keepsText whether every row must come with the text that it was read from, for an archive
 */
public record Schema(List<Column> columns, ZoneId timezone, Set<String> nulls, boolean keepsText, TextFormat text) {

    public Schema(List<Column> columns, ZoneId timezone, Set<String> nulls) {
        this(columns, timezone, nulls, false, TextFormat.DEFAULT);
    }

    public Schema keepingText(boolean keeps) {
        return new Schema(columns, timezone, nulls, keeps, text);
    }

    public Schema withColumns(List<Column> others) {
        return new Schema(others, timezone, nulls, keepsText, text);
    }

    public Schema withText(TextFormat format) {
        return new Schema(columns, timezone, nulls, keepsText, format);
    }

    public static Schema of(List<Column> columns) {
        return new Schema(columns, ZoneOffset.UTC, Set.of());
    }
}
