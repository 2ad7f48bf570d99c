package dev.tenon.engine.decode;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tracks which of a feed's columns have appeared in one JSON file, even if only as null. It is not thread-safe. */
public final class FoundColumns {
    private static final int SHOWN_COLUMNS = 10;

    private final RowDecoder decoder;
    private final List<ColumnReader> absent;

    /** The fields of the first row; null until there has been one. */
    private @Nullable List<String> firstFields;

    public FoundColumns(RowDecoder decoder) {
        this.decoder = decoder;
        this.absent = decoder.columns().stream()
                .filter(reader -> !reader.path().isEmpty() && !reader.column().isOptional())
                .collect(Collectors.toCollection(ArrayList::new));
    }

    /** Whether all the columns that are not optional have been found. */
    public boolean hasAll() {
        return absent.isEmpty();
    }

    /** Runs a decoding, and records the columns of the rows that it reads, whatever envelope they are in. */
    public <T> T noting(Supplier<T> decoding) {
        return decoder.reportingTo(this, decoding);
    }

    void note(@Nullable Object[] row, RawRecord record) throws BadRow {
        if (firstFields == null) {
            firstFields = record.outline(decoder.json()).names();
        }
        absent.removeIf(reader -> row[reader.position()] != null && row[reader.position()] != FieldTree.Null.PARENT);
    }

    /** Returns the cause and the fix, if the records decoded so far show that a struct's field is misspelt. */
    public static Optional<String> misspeltField(RowDecoder decoder) {
        return decoder.columns().stream()
                .flatMap(reader -> reader.misspeltFields()
                        .map(cause -> cause + "\n  correct the field's name, or " + reader.howToMakeOptional()))
                .findFirst();
    }

    /** The cause and the fix, if there were rows and some column, or a misspelt field, was in none of them. */
    public Optional<String> absence() {
        if (firstFields == null || absent.isEmpty()) {
            return misspeltField(decoder);
        }
        List<String> unused = new ArrayList<>(firstFields);
        decoder.columns().stream()
                .filter(reader -> !reader.path().isEmpty())
                .forEach(reader -> unused.remove(reader.path().get(0)));
        List<String> shown = absent.stream()
                .limit(SHOWN_COLUMNS)
                .map(reader -> String.join(".", reader.path()))
                .toList();
        StringBuilder text = new StringBuilder("no record has the column " + String.join(", ", shown))
                .append(absent.size() > SHOWN_COLUMNS ? ", ..." : "");
        for (String column : shown) {
            FieldNames.nearest(column, unused)
                    .ifPresent(near ->
                            text.append("\n  for %s, did you mean %s?".formatted(column, ColumnErrors.shown(near))));
        }
        return Optional.of(text + "\n  correct the column's name or path, or "
                + absent.get(0).howToMakeOptional());
    }
}
