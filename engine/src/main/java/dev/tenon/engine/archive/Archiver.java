package dev.tenon.engine.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Output;
import dev.tenon.engine.decode.RawRecord;
import dev.tenon.engine.encode.OutputJson;
import dev.tenon.engine.encode.OutputRow;
import dev.tenon.engine.encode.OutputSchema;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes the records of an archive from inputs. An instance serves one thread at a time. */
public final class Archiver {
    private static final long SALT = Digests.of("archive");

    private final Map<String, OutputSchema> schemas = new HashMap<>();

    /** The record as an output, whose id is not that of the same input's late or rejected report. */
    public static Output output(ArchiveRecord record, long inputDigest) {
        byte[] json = ArchiveCodec.encode(record);
        boolean isChange = record.change() != null;
        // A change has no digest of its own, so its JSON is hashed. The output's key keeps a table's changes in one
        // partition.
        long digest = isChange ? Digests.of(new String(json, UTF_8)) : inputDigest;
        byte[] key = isChange ? record.source().getBytes(UTF_8) : null;
        long id = Digests.combine(SALT, digest);
        return new Output(Output.Kind.ARCHIVED, id, OptionalLong.empty(), new OutputJson(json), key, null);
    }

    /**
     * An input with the verdict on it.
     *
     * @param lateAt the watermark, if it is late
     * @param reason why, if it is rejected
     * @param loadMicros for a change, when its table's latest load began
     */
    public ArchiveRecord of(
            Input input, long nowMicros, OptionalLong lateAt, @Nullable String reason, long loadMicros) {
        Feed feed = input.feed();
        OptionalLong time = OptionalLong.empty();
        String row = null;
        String change = null;
        String raw;
        if (input instanceof Input.StreamRow streamRow) {
            Long micros = streamRow.time();
            time = micros == null ? time : OptionalLong.of(micros);
            row = json(feed, streamRow.values());
            raw = text(streamRow.raw());
        } else if (input instanceof Input.Change tableChange) {

            ArchivedChangeCodec.Written written = ArchivedChangeCodec.write(
                    tableChange.change(),
                    tableChange.change() instanceof TableChange.LoadBegins ? nowMicros : loadMicros,
                    values -> json(feed, values));
            time = written.time();
            row = written.row();
            change = text(written.change());
            raw = text(tableChange.raw());
        } else {

            raw = ((Input.Unreadable) input).raw();
        }
        ArchiveRecord.Verdict verdict = reason != null
                ? ArchiveRecord.Verdict.REJECTED
                : lateAt.isPresent() ? ArchiveRecord.Verdict.LATE : ArchiveRecord.Verdict.ACCEPTED;
        Origin origin = ((Input.Data) input).origin();
        return new ArchiveRecord(feed.name(), origin, nowMicros, verdict, time, lateAt, reason, row, change, raw);
    }

    private String json(Feed feed, @Nullable Object[] values) {
        List<Column> columns = feed.schema().columns();
        if (!TableChange.Unavailable.isIn(values)) {
            OutputSchema schema = schemas.computeIfAbsent(feed.name(), unused -> OutputSchema.of(columns));
            return new String(new OutputRow(schema, values).json(), UTF_8);
        }
        int[] given = IntStream.range(0, values.length)
                .filter(position -> values[position] != TableChange.Unavailable.VALUE)
                .toArray();
        OutputRow partial = new OutputRow(
                OutputSchema.of(IntStream.of(given).mapToObj(columns::get).toList()),
                IntStream.of(given).mapToObj(position -> values[position]).toArray());
        return new String(partial.json(), UTF_8);
    }

    private static @Nullable String text(@Nullable RawRecord raw) {
        return raw == null ? null : new String(raw.text(), UTF_8);
    }
}
