package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.decode.JsonRecord;
import dev.tenon.sql.PipelineFile;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One table's decoder, given records in JSON with single quotes, and telling what it makes of them in a few words. */
final class Decoding {
    static final String POSTGRES = "'source':{'connector':'postgresql','ts_ms':5,'lsn':90}";
    static final String MYSQL = "'source':{'connector':'mysql','ts_ms':5,'file':'bin.000002','pos':4}";

    final Table table;
    final ChangeDecoder decoder;
    final Map<String, String> attributes = new HashMap<>();
    Origin origin = new Origin.Offset(new Split("t-0", false), 7);

    /** @param settings the table's, in YAML */
    Decoding(String settings) {
        String file =
                "{name: p, sources: {s: {columns: {k: long}}}, tables: {t: {%s}}, query: 'SELECT s.k FROM s JOIN t ON CAST(t.%s AS STRING) = CAST(s.k AS STRING)'}"
                        .formatted(settings, settings.replaceFirst(".*?columns: \\{(\\w+).*", "$1"));
        table = PipelineFile.parse("p.yaml", file, Map.of()).tables().get(0);
        decoder = new ChangeDecoder(table);
    }

    Decoding inFile() {
        origin = new Origin.Offset(new Split("t.jsonl", true), 7);
        return this;
    }

    static byte[] bytes(String json) {
        return json == null ? null : json.replace('\'', '"').getBytes(UTF_8);
    }

    static JsonRecord record(byte[] bytes) {
        return bytes == null ? null : JsonRecord.of(bytes);
    }

    Input input(byte[] key, String value) {
        return decoder.decode(origin, record(key), record(bytes(value)), attributes::get);
    }

    TableChange change(String key, String value) {
        Input input = input(bytes(key), value);
        assertThat(input).isInstanceOf(Input.Change.class);
        return ((Input.Change) input).change();
    }

    String read(String value) {
        return read((byte[]) null, value);
    }

    String read(String key, String value) {
        return read(bytes(key), value);
    }

    String read(byte[] key, String value) {
        return tell(input(key, value));
    }

    String tell(Input input) {
        return input instanceof Input.Unreadable bad
                ? (bad.isChange() ? "stop: " : "reject: ") + bad.reason()
                : tell(((Input.Change) input).change());
    }

    private String tell(TableChange change) {
        if (change instanceof TableChange.Upsert row) {
            return (row.needsFreeKey() ? "new " : "put ") + show(row.values(), IntStream.range(0, row.values().length));
        } else if (change instanceof TableChange.Delete delete) {
            return "delete " + show(delete.values(), table.key().stream().mapToInt(column -> column));
        } else if (change instanceof TableChange.Tombstone tombstone) {
            return "tombstone " + show(tombstone.values(), table.key().stream().mapToInt(column -> column));
        } else if (change instanceof TableChange.Move move) {
            return tell(move.from()) + ", " + tell(move.to());
        }
        return change instanceof TableChange.Nothing ? "nothing" : change.toString();
    }

    private String show(Object[] values, IntStream columns) {
        return columns.mapToObj(
                        at -> show(values[at], table.schema().columns().get(at).type()))
                .collect(Collectors.joining(" "));
    }

    private static String show(Object value, Type type) {
        if (value instanceof Long time && (type == Type.TIMESTAMP || type == Type.DATE)) {
            return type == Type.DATE ? Timestamps.printDate(time) : Timestamps.print(time);
        }
        return value == TableChange.Unavailable.VALUE
                ? "unchanged"
                : String.valueOf(value).replace('"', '\'');
    }
}
