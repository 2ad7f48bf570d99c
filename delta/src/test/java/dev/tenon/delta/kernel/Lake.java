package dev.tenon.delta.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.encode.OutputJson;
import io.delta.kernel.Operation;
import io.delta.kernel.Snapshot;
import io.delta.kernel.data.Row;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampType;
import java.io.IOException;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A table that a test writes as another program would. Rows are JSON, with single quotes. */
final class Lake {
    static final StructType EVENTS = new StructType()
            .add("id", LongType.LONG)
            .add("part", StringType.STRING)
            .add("ts", TimestampType.TIMESTAMP);
    static final Instant START = Instant.parse("2024-03-01T10:00:00Z");

    final TableDirectory folder;

    Lake(Path path) {
        folder = new TableDirectory(path.toString());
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

    /** One commit that removes these files, and adds these rows. */
    Lake replace(List<DataFile> files, String... rows) {
        return commit(files.stream().map(file -> file.removal(true)).toList(), List.of(rows));
    }

    /** Returns the files that the rows are in. */
    List<DataFile> add(String... rows) {
        Set<Path> before = files().stream().map(DataFile::path).collect(Collectors.toSet());
        return append(rows).files().stream()
                .filter(file -> !before.contains(file.path()))
                .toList();
    }

    /** As RESTORE does: one commit that removes the files added since a version, and adds those removed since. */
    Lake restore(long version) {
        List<DataFile> then = folder.files(folder.at(version).orElseThrow());
        List<DataFile> now = files();
        String action = "{'%s':{'path':'%s','size':%d,'partitionValues':{},'modificationTime':0,'dataChange':true}}";
        return write(Stream.concat(
                        without(then, now).map(file -> action.formatted("add", file.getPath(), file.getSize())),
                        without(now, then).map(file -> action.formatted("remove", file.getPath(), file.getSize())))
                .toArray(String[]::new));
    }

    private static Stream<AddFile> without(List<DataFile> files, List<DataFile> others) {
        return files.stream()
                .filter(file -> others.stream().noneMatch(other -> other.path().equals(file.path())))
                .map(DataFile::action);
    }

    /** A commit that changes the schema alone, with column mapping. Each column is NAME TYPE NAME-IN-THE-FILES. */
    Lake alter(String... columns) {
        String fields = IntStream.range(0, columns.length)
                .mapToObj(i ->
                        ("{'name':'%s','type':'%s','nullable':true,'metadata':{'delta.columnMapping.physicalName':'%s','delta.columnMapping.id':"
                                        + (i + 1) + "}}")
                                .formatted((Object[]) columns[i].split(" ")))
                .collect(Collectors.joining(","));
        return write(
                "{'protocol':{'minReaderVersion':2,'minWriterVersion':5}}",
                "{'metaData':{'id':'%s','format':{'provider':'parquet','options':{}},'schemaString':'%s','partitionColumns':[],'configuration':{'delta.columnMapping.mode':'name','delta.columnMapping.maxColumnId':'9'}}}"
                        .formatted(
                                folder.latest().getMetadata().getId(),
                                ("{'type':'struct','fields':[" + fields + "]}").replace("'", "\\'")));
    }

    Lake write(String... actions) {
        return folder.attempt("write to", () -> {
            Path next = Files.writeString(
                    folder.path().resolve("next"), String.join("\n", actions).replace('\'', '"'));
            Files.move(next, log(version() + 1, "json"));
            return this;
        });
    }

    private Lake commit(List<Row> removals, List<String> rows) {
        return folder.attempt("write to", () -> {
            Snapshot snapshot = folder.latest();
            ResultRows values = new ResultRows(snapshot);
            TableWriter writer = new TableWriter(folder);
            Map<List<Object>, List<Object[]>> partitions = rows.stream()
                    .map(row -> values.of(
                            new OutputJson(row.replace('\'', '"').getBytes(UTF_8)).row(),
                            Set.of(),
                            RoundingMode.UNNECESSARY))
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
        return folder.path().resolve(TableDirectory.LOG).resolve("%020d.%s".formatted(version, suffix));
    }

    void date(long version, long second) throws IOException {
        Files.setLastModifiedTime(log(version, "json"), FileTime.from(START.plusSeconds(second)));
    }

    List<String> rows() {
        List<String> rows = new ArrayList<>();
        DeltaTables.read(folder.path().toString(), row -> rows.add(Replica.text(row.text())));
        return rows;
    }
}
