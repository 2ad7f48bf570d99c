package dev.tenon.functions.wiring;

import dev.tenon.connectors.file.FileSet;
import dev.tenon.engine.Clock;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lane;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Status;
import dev.tenon.engine.run.Merge;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Table;
import dev.tenon.join.table.LogPosition;
import dev.tenon.join.table.TableChange;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.jspecify.annotations.Nullable;

/** Loads the tables that come from files, and loads one again when its file has been edited since. */
public final class TableFiles {
    /** Beyond every line: a lane that has come this far was loaded whole. */
    private static final long WHOLE = 1L << 52;

    /** One content of a table's file. It is stored as the name of a lane; the first has the time 0. */
    private record Edition(String checksum, long loadedMicros) {
        private static final Pattern NAME = Pattern.compile(".*#([0-9a-f]+)@(\\d{1,18})");

        static Optional<Edition> of(String lane) {
            Matcher name = NAME.matcher(lane);
            return name.matches()
                    ? Optional.of(new Edition(name.group(1), Long.parseLong(name.group(2))))
                    : Optional.empty();
        }

        Lane lane(Table table) {
            return new Lane(table.name() + "#" + checksum + "@" + loadedMicros, true);
        }
    }

    private final Engine engine;
    private final Table table;
    private final Edition edition;
    private final Consumer<List<Input>> commit;
    private boolean hasOwnTimes;

    private TableFiles(Engine engine, Table table, Edition edition, Consumer<List<Input>> commit) {
        this.engine = engine;
        this.table = table;
        this.edition = edition;
        this.commit = commit;
    }

    /** May be called again after a refusal, and by several replicas at once. */
    public static void load(Engine engine, Terminal terminal) throws IOException {
        for (Table table : engine.pipeline().tables()) {
            if (table.from() instanceof From.File from) {
                try (FileReader file = FileReader.open(table, from.path())) {
                    // A pipe can be read only once, so it counts as edited.
                    String checksum = file.size().isPresent()
                            ? checksum(List.of(Path.of(file.path())))
                            : Long.toHexString(Clock.SYSTEM.nowMicros());
                    TableFiles load = unlessLoaded(
                            engine,
                            table,
                            checksum,
                            batch -> engine.ingest(batch).join());
                    if (load != null) {
                        load.read(file, load.edition.lane(table), 0);
                        load.finish(file.path(), terminal);
                    }
                }
            }
        }
    }

    /** Loads any number of files as one, for a process that has no rival. It leaves no lane of an earlier edition. */
    public static void loadAlone(
            Engine engine, Table table, List<FileSet.Member> files, Terminal terminal, Consumer<List<Input>> commit)
            throws IOException {
        TableFiles load = unlessLoaded(
                engine, table, checksum(files.stream().map(FileSet.Member::path).toList()), commit);
        if (load == null) {
            return;
        }
        Lane lane = load.edition.lane(table);
        List<Input> tidy = List.of(new Input.Advance(table, lane, 0), new Input.KeepLanes(table, Set.of(lane.name())));
        commit.accept(tidy);
        for (int i = 0; i < files.size(); i++) {
            FileSet.Member member = files.get(i);
            try (FileReader file = FileReader.open(table, member.path().toString())) {
                load.read(
                        file, new Lane(member.name() + (load.isEdit() ? "#" + load.edition.checksum() : ""), true), i);
            }
            commit.accept(tidy);
        }
        load.finish(files.size() == 1 ? files.get(0).path().toString() : "the folder of " + table.name(), terminal);
    }

    /** Whether this class has loaded the table, or begun to. */
    public static boolean hasLoaded(Status.FeedStatus stored) {
        return stored.offsets().keySet().stream()
                .anyMatch(lane -> Edition.of(lane).isPresent());
    }

    /** Whether the files hold plain rows with no time, to go by the first; empty if they hold nothing. */
    public static Optional<Boolean> lacksTimes(Table table, List<FileSet.Member> files) {
        for (FileSet.Member member : files) {
            try (FileReader file = FileReader.open(table, member.path().toString())) {
                for (Input input = file.next(); input != null; input = file.next()) {
                    if (input instanceof Input.Change change) {
                        return Optional.of(isPlain(change.change()));
                    }
                }
            }
        }
        return Optional.empty();
    }

    private static @Nullable TableFiles unlessLoaded(
            Engine engine, Table table, String checksum, Consumer<List<Input>> commit) {
        Map<String, Long> offsets = engine.status().feed(table).offsets();
        Edition edition = edition(checksum, offsets.keySet());
        return offsets.getOrDefault(edition.lane(table).name(), 0L) < WHOLE
                ? new TableFiles(engine, table, edition, commit)
                : null;
    }

    private static Edition edition(String checksum, Set<String> lanes) {
        long now = Clock.SYSTEM.nowMicros();
        Optional<Edition> last = lanes.stream()
                .flatMap(lane -> Edition.of(lane).stream())
                .max(Comparator.comparingLong(Edition::loadedMicros));
        return last.filter(known -> known.checksum().equals(checksum))
                .orElse(new Edition(
                        checksum,
                        lanes.isEmpty()
                                ? 0
                                : Math.max(now, last.map(Edition::loadedMicros).orElse(0L) + 1)));
    }

    private static String checksum(List<Path> files) throws IOException {
        CRC32C checksum = new CRC32C();
        long size = 0;
        for (Path file : files) {
            try (CheckedInputStream bytes = new CheckedInputStream(Files.newInputStream(file), checksum)) {
                size += bytes.transferTo(OutputStream.nullOutputStream());
            }
        }
        return Long.toHexString(size) + HexFormat.of().toHexDigits((int) checksum.getValue());
    }

    /** @param index the file's among those of its table; of two rows with one key, that of the later file wins */
    private void read(FileReader file, Lane lane, int index) throws IOException {
        Relabelled reader = new Relabelled(file, lane, change -> dated(change, index));
        Merge merge = new Merge(engine.pipeline(), List.of(reader), Clock.SYSTEM);
        while (!merge.isFinished()) {
            List<Input> batch = merge.take();
            batch.removeIf(Input.End.class::isInstance);
            if (!batch.isEmpty()) {
                commit.accept(batch);
            }
        }
    }

    private void finish(String label, Terminal terminal) {
        Lane lane = edition.lane(table);
        List<Input> last = new ArrayList<>();
        if (isEdit() && !hasOwnTimes) {
            // Only now, so that a row that is in both editions is never missing.
            TableChange olderRowsGone =
                    new TableChange.Truncate(OptionalLong.of(edition.loadedMicros()), new LogPosition(0, -1, 0));
            last.add(new Input.Change(table, new Origin.Offset(lane, WHOLE - 1), olderRowsGone));
        }
        last.add(new Input.End(table));
        last.add(new Input.Advance(table, lane, WHOLE));
        commit.accept(last);
        String changed = "%s: %s has changed since it was loaded"
                .formatted(engine.pipeline().name(), label);
        if (isEdit() && hasOwnTimes) {
            terminal.warn(
                    "%s: what was added now holds in %s, but its rows carry their own times, so what was edited or removed may not\n  for that, add a later row or change event, or start afresh with tenon drop"
                            .formatted(changed, table.name()));
        } else if (isEdit()) {
            terminal.say("%s: from now on, %s holds its new rows".formatted(changed, table.name()));
        }
    }

    private boolean isEdit() {
        return edition.loadedMicros() != 0;
    }

    private static boolean isPlain(TableChange change) {
        return change instanceof TableChange.Upsert row && row.time().isEmpty();
    }

    /** A plain row of an edited file is a change made at the time of this load. */
    private TableChange dated(TableChange change, int fileIndex) {
        if (!isPlain(change)) {
            hasOwnTimes = true;
            return change;
        }
        TableChange.Upsert row = (TableChange.Upsert) change;
        LogPosition position = new LogPosition(
                row.position().file() + fileIndex,
                row.position().offset(),
                row.position().row());
        return isEdit()
                ? new TableChange.Upsert(
                        row.values(), OptionalLong.of(edition.loadedMicros()), position, TableChange.Snapshot.NO)
                : new TableChange.Upsert(row.values(), row.time(), position, row.snapshot());
    }
}
