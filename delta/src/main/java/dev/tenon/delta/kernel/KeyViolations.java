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

/** Finds the rows of a Delta table at which the load of a keyed table would stop. */
final class KeyViolations {
    private KeyViolations() {}

    /** Returns a message for each kind of violation, with its cause and its fix. */
    static List<String> of(Table keyed, TableDirectory table, Snapshot version) throws IOException {
        KeyedRows decoder = new KeyedRows(keyed);
        DataFileReader rows = DataFileReader.of(table, version, keyed.schema());
        List<DataFile> files = table.files(version);
        List<String> violations = new ArrayList<>();
        LongStream.Builder versions = LongStream.builder();
        rows.each(files, record -> {
            try {
                versions.add(decoder.read(record).version());
            } catch (BadRow bad) {
                if (violations.isEmpty() && !decoder.hasNullKey(record)) {
                    violations.add("a row of %s cannot be read: %s".formatted(table.path(), bad.reason()));
                }
            }
        });
        Set<Long> repeated = repeated(versions.build());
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
        if (!broken.isEmpty()) {
            String orTime = keyed.time().isEmpty() ? ", or a time if they are versions of one row" : "";
            violations.add(
                    "the key (%s) is not unique in %s: rows that differ share it, for %d of its values; give %s a key that tells its rows apart%s"
                            .formatted(keyed.keyNames(), table.path(), broken.size(), keyed.name(), orTime));
        }
        return violations;
    }

    /** Finds repeated digests of key and time. Sorting takes eight bytes a row, where a set would take fifty. */
    private static Set<Long> repeated(LongStream digests) {
        long[] sorted = digests.sorted().toArray();
        return IntStream.range(1, sorted.length)
                .filter(i -> sorted[i] == sorted[i - 1])
                .mapToObj(i -> sorted[i])
                .collect(Collectors.toSet());
    }
}
