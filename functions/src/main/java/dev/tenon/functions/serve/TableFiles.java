package dev.tenon.functions.serve;

import dev.tenon.engine.Clock;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lane;
import dev.tenon.engine.Origin;
import dev.tenon.engine.run.Merge;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.functions.wiring.FileReader;
import dev.tenon.functions.wiring.Inlet;
import dev.tenon.functions.wiring.Inlets;
import dev.tenon.functions.wiring.Relabelled;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/** Loads the tables that come from files, and loads one again when its file has been edited since. */
final class TableFiles {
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
    private boolean hasOwnTimes;

    private TableFiles(Engine engine, Table table, Edition edition) {
        this.engine = engine;
        this.table = table;
        this.edition = edition;
    }

    /** May be called again after a refusal, and by several replicas at once. */
    static void load(Engine engine, Terminal terminal) throws IOException {
        for (Table table : engine.pipeline().tables()) {
            if (table.from() instanceof From.File from && Inlets.open(table, from) instanceof Inlet.Read read) {
                try (FileReader file = read.reader()) {
                    Map<String, Long> offsets = engine.status().feed(table).offsets();
                    Edition edition = edition(file, offsets.keySet());
                    if (offsets.getOrDefault(edition.lane(table).name(), 0L) < WHOLE) {
                        new TableFiles(engine, table, edition).read(file, terminal);
                    }
                }
            }
        }
    }

    private static Edition edition(FileReader file, Set<String> lanes) throws IOException {
        long now = Clock.SYSTEM.nowMicros();
        // A pipe can be read only once, so it counts as edited.
        String checksum = file.size().isPresent() ? checksum(Path.of(file.path())) : Long.toHexString(now);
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

    private static String checksum(Path file) throws IOException {
        try (CheckedInputStream bytes = new CheckedInputStream(Files.newInputStream(file), new CRC32C())) {
            long size = bytes.transferTo(OutputStream.nullOutputStream());
            return Long.toHexString(size)
                    + HexFormat.of().toHexDigits((int) bytes.getChecksum().getValue());
        }
    }

    private void read(FileReader file, Terminal terminal) throws IOException {
        Lane lane = edition.lane(table);
        Merge merge = new Merge(engine.pipeline(), List.of(new Relabelled(file, lane, this::dated)), Clock.SYSTEM);
        while (!merge.isFinished()) {
            List<Input> batch = merge.take();
            if (!batch.isEmpty()) {
                engine.ingest(batch).join();
            }
        }
        List<Input> last = new ArrayList<>();
        if (isEdit() && !hasOwnTimes) {
            // Only now, so that a row that is in both editions is never missing.
            TableChange olderRowsGone =
                    new TableChange.Truncate(OptionalLong.of(edition.loadedMicros()), new LogPosition(0, -1, 0));
            last.add(new Input.Change(table, new Origin.Offset(lane, WHOLE - 1), olderRowsGone));
        }
        last.add(new Input.Advance(table, lane, WHOLE));
        engine.ingest(last).join();
        String changed = "%s: %s has changed since it was loaded"
                .formatted(engine.pipeline().name(), file.path());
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

    /** A plain row of an edited file is a change made at the time of this load. */
    private TableChange dated(TableChange change) {
        if (!(change instanceof TableChange.Upsert row) || row.time().isPresent()) {
            hasOwnTimes = true;
            return change;
        }
        return isEdit()
                ? new TableChange.Upsert(
                        row.values(), OptionalLong.of(edition.loadedMicros()), row.position(), TableChange.Snapshot.NO)
                : change;
    }
}
