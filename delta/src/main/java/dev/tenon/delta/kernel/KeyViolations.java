package dev.tenon.delta.kernel;

import dev.tenon.core.spec.Table;
import dev.tenon.engine.decode.BadRow;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Finds the rows of a Delta table at which the load of a keyed table would stop. */
final class KeyViolations {
    private final KeyedRows decoder;
    private final TableDirectory table;
    private final DataFileReader rows;
    private final List<DataFile> files;
    private @Nullable String unreadable;

    private KeyViolations(Table keyed, TableDirectory table, Snapshot version) {
        this.decoder = new KeyedRows(keyed);
        this.table = table;
        this.rows = DataFileReader.of(
                table, version, keyed.schema().columns(), keyed.schema().timezone());
        this.files = table.files(version);
    }

    /** Returns a message for each kind of violation, with its cause and its fix. */
    static List<String> of(Table keyed, TableDirectory table, Snapshot version) throws IOException {
        return new KeyViolations(keyed, table, version).find();
    }

    private List<String> find() throws IOException {
        Set<Long> repeated = repeatedVersions();
        Map<Long, Long> firstRows = new HashMap<>();
        Set<Long> broken = new HashSet<>();
        rows.each(repeated.isEmpty() ? List.of() : files, record -> {
            KeyedRows.Keyed row = decoder.tryToRead(record);
            if (row != null && repeated.contains(row.version())) {
                long digest = KeyedRows.digest(record);
                if (firstRows.computeIfAbsent(row.version(), unused -> digest) != digest) {
                    broken.add(row.key());
                }
            }
        });
        List<String> flaws = new ArrayList<>();
        if (unreadable != null) {
            flaws.add("a row of %s cannot be read: %s".formatted(table.path(), unreadable));
        }
        if (!broken.isEmpty()) {
            Table keyed = decoder.table();
            flaws.add(
                    "the key (%s) is not unique in %s: rows that differ share it, for %d of its values; give %s a key that tells its rows apart%s"
                            .formatted(
                                    keyed.key().stream()
                                            .map(column -> keyed.schema()
                                                    .columns()
                                                    .get(column)
                                                    .name())
                                            .collect(Collectors.joining(", ")),
                                    table.path(),
                                    broken.size(),
                                    keyed.name(),
                                    keyed.time().isEmpty() ? ", or a time if they are versions of one row" : ""));
        }
        return flaws;
    }

    /** Finds repeated digests of key and time. Sorting takes eight bytes a row, where a set would take fifty. */
    private Set<Long> repeatedVersions() throws IOException {
        LongStream.Builder all = LongStream.builder();
        rows.each(files, record -> {
            try {
                all.add(decoder.read(record).version());
            } catch (BadRow bad) {
                unreadable = unreadable != null || decoder.hasNullKey(record) ? unreadable : bad.reason();
            }
        });
        long[] sorted = all.build().sorted().toArray();
        return IntStream.range(1, sorted.length)
                .filter(i -> sorted[i] == sorted[i - 1])
                .mapToObj(i -> sorted[i])
                .collect(Collectors.toSet());
    }
}
