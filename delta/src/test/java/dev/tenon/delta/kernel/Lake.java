package dev.tenon.delta.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.delta.kernel.Operation;
import io.delta.kernel.Snapshot;
import io.delta.kernel.data.Row;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** A table that a test writes as another program would. Rows are JSON, with single quotes. */
final class Lake {
    static final StructType EVENTS = new StructType()
            .add("id", LongType.LONG)
            .add("part", StringType.STRING)
            .add("ts", TimestampType.TIMESTAMP);
    static final Instant START = Instant.parse("2024-03-01T10:00:00Z");

    final Folder folder;

    Lake(Path path) {
        folder = new Folder(path.toString());
    }

    Lake(Path path, StructType schema, String... partitionBy) {
        this(path);
        new TableWriter(folder).create(schema, List.of(partitionBy));
    }

    static String event(long id, String part, long second) {
        return "{'id':%d,'part':'%s','ts':'%s'}".formatted(id, part, START.plusSeconds(second));
    }

    Lake append(String... rows) {
        return append(List.of(rows));
    }

    Lake append(List<String> rows) {
        return commit(List.of(), rows);
    }

    /** One commit that removes every file, and adds these rows. */
    Lake overwrite(String... rows) {
        return commit(files().stream().map(file -> file.removal(true)).toList(), List.of(rows));
    }

    private Lake commit(List<Row> removals, List<String> rows) {
        return folder.attempt("write to", () -> {
            Snapshot snapshot = folder.latest();
            ResultRows values = new ResultRows(snapshot);
            TableWriter writer = new TableWriter(folder);
            Map<List<Object>, List<Object[]>> partitions = rows.stream()
                    .map(row -> values.of(row.replace('\'', '"').getBytes(UTF_8), Set.of()))
                    .collect(Collectors.groupingBy(values::partitionOf));
            for (var partition : partitions.entrySet()) {
                writer.append(
                        snapshot,
                        values.literals(partition.getKey()),
                        Utils.singletonCloseableIterator(values.batch(partition.getValue())));
            }
            writer.commit(snapshot, Operation.WRITE, removals, later -> true).orElseThrow();
            return this;
        });
    }

    List<DataFile> files() {
        return folder.files(folder.latest());
    }

    long version() {
        return folder.latest().getVersion();
    }

    Path log(long version, String suffix) {
        return folder.path().resolve(Folder.LOG).resolve("%020d.%s".formatted(version, suffix));
    }

    void date(long version, long second) throws IOException {
        Files.setLastModifiedTime(log(version, "json"), FileTime.from(START.plusSeconds(second)));
    }

    List<String> rows() {
        List<String> rows = new ArrayList<>();
        Replica.TABLES.read(folder.path().toString(), json -> rows.add(Replica.text(json)));
        return rows;
    }
}
