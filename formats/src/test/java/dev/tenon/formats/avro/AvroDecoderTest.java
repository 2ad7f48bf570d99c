package dev.tenon.formats.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.JsonValues;
import dev.tenon.engine.decode.RawRecord;
import dev.tenon.engine.encode.OutputRow;
import dev.tenon.formats.debezium.ChangeDecoder;
import dev.tenon.sql.PipelineFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.junit.jupiter.api.Test;

class AvroDecoderTest {
    private static final Origin ORIGIN = new Origin.Event("test", "1");
    private static final Schema SCHEMA = new Schema.Parser().parse("""
            {"type": "record", "name": "R", "fields": [{"name": "v", "type": [
              "null", "string", "R", {"type": "array", "items": "R"}, {"type": "map", "values": "R"},
              {"type": "enum", "name": "E", "symbols": ["A"]}, {"type": "int", "logicalType": "date"},
              {"type": "long", "logicalType": "timestamp-micros"}, {"type": "bytes", "logicalType": "decimal", "scale": 2}]}]}
            """);

    private static final Schema CHANGE = new Schema.Parser().parse("""
            {"type": "record", "name": "Envelope", "fields": [
              {"name": "before", "type": ["null", {"type": "record", "name": "Value", "fields": [
                {"name": "day", "type": ["null", {"type": "int", "connect.name": "io.debezium.time.Date"}]},
                {"name": "time", "type": {"type": "long", "connect.name": "io.debezium.time.NanoTime"}},
                {"name": "iso", "type": {"type": "string", "connect.name": "io.debezium.time.IsoTimestamp"}},
                {"name": "bits", "type": {"type": "bytes", "connect.name": "io.debezium.data.Bits", "connect.parameters": {"length": "10"}}},
                {"name": "docs", "type": {"type": "array", "items": {"type": "string", "connect.name": "io.debezium.data.Json"}}},
                {"name": "ends", "type": {"type": "map", "values": {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}}},
                {"name": "tiny", "type": {"type": "bytes", "logicalType": "decimal", "scale": 9}},
                {"name": "sparse", "type": {"type": "array", "items": {"type": "record", "name": "io.confluent.connect.avro.MapEntry",
                  "fields": [{"name": "key", "type": "int"}, {"name": "value", "type": "double"}]}}}]}]},
              {"name": "after", "type": ["null", "Value"]},
              {"name": "op", "type": "string"}]}
            """);

    private static byte[] insert() throws IOException {
        String json = """
                {"before": null, "op": "c", "after": {"Value": {"day": {"int": -2147472692}, "time": -1500000000,
                  "iso": "2020-01-02T03:04:05Z", "bits": "A", "docs": ["[1, 2]"], "ends": {"a": 1000000}, "tiny": "A",
                  "sparse": [{"key": 3, "value": 0.5}]}}}""";
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new GenericDatumWriter<>(CHANGE)
                .write(
                        new GenericDatumReader<>(CHANGE)
                                .read(null, DecoderFactory.get().jsonDecoder(CHANGE, json)),
                        EncoderFactory.get().directBinaryEncoder(bytes, null));
        return bytes.toByteArray();
    }

    @Test
    void debeziumsTypesBecomeWhatTheyStandFor() throws IOException, BadRow {
        assertThat(new String(JsonValues.print(new AvroDecoder(CHANGE).decode(insert(), 0, false)), UTF_8))
                .isEqualToIgnoringWhitespace("""
                {"before": null, "after": {"day": "infinity", "time": "-00:00:01.5", "iso": "2020-01-02T03:04:05",
                  "bits": "QQ==", "docs": [[1,2]], "ends": {"a": "1970-01-01T00:00:01"}, "tiny": 0.000000065,
                  "sparse": {"3": 0.5}}, "op": "c"}""");
    }

    @Test
    void forATableTheValuesThatTheSchemaExplainsStayAsTheyAre() throws IOException, BadRow {
        assertThat(new String(JsonValues.print(new AvroDecoder(CHANGE).decode(insert(), 0, true)), UTF_8))
                .isEqualToIgnoringWhitespace("""
                {"schema": {"fields": [
                  {"type": "int32", "name": "io.debezium.time.Date", "field": "day"},
                  {"type": "int64", "name": "io.debezium.time.NanoTime", "field": "time"},
                  {"type": "string", "name": "io.debezium.time.IsoTimestamp", "field": "iso"},
                  {"type": "bytes", "name": "io.debezium.data.Bits", "parameters": {"length": "10"}, "field": "bits"},
                  {"type": "array", "items": {"type": "string", "name": "io.debezium.data.Json"}, "field": "docs"},
                  {"type": "map", "field": "ends"},
                  {"type": "bytes", "name": "decimal", "field": "tiny"},
                  {"type": "array", "field": "sparse"}]},
                 "payload": {"before": null, "after": {"day": -2147472692, "time": -1500000000, "iso": "2020-01-02T03:04:05Z",
                  "bits": "QQ==", "docs": ["[1, 2]"], "ends": {"a": "1970-01-01T00:00:01"}, "tiny": 0.000000065,
                  "sparse": {"3": 0.5}}, "op": "c"}}""");
    }

    @Test
    void arraysAndMapsAreReadIntoNestedColumns() throws IOException, BadRow {
        RawRecord change = (RawRecord) new AvroDecoder(CHANGE).decode(insert(), 0, true);
        for (List<String> column : List.of(
                List.of("array<array<long>>", "docs", "[[1,2]]"),
                List.of("map<string, timestamp>", "ends", "{\"a\":\"1970-01-01T00:00:01Z\"}"),
                List.of("map<string, double>", "sparse", "{\"3\":0.5}"))) {
            Table table = table('"' + column.get(0) + '"', column.get(1));
            Input.Change read =
                    (Input.Change) new ChangeDecoder(table).decode(ORIGIN, change, FeedDecoder.NO_ATTRIBUTES);
            int last = table.schema().columns().size() - 1;
            assertThat(OutputRow.print(
                            table.schema().columns().get(last).type(),
                            ((TableChange.Upsert) read.change()).values()[last]))
                    .isEqualTo(column.get(2));
        }
    }

    @Test
    void aChangeGivesTheRowThatItsJsonGivesAndIsPrintedOnlyIntoARejection() throws IOException, BadRow {
        RawRecord change = (RawRecord) new AvroDecoder(CHANGE).decode(insert(), 0, true);
        for (String type : List.of("string", "long", "decimal", "date", "timestamp", "json")) {
            for (String field : List.of("day", "time", "iso", "bits", "docs", "ends", "ends.a", "tiny", "sparse")) {
                Table table = table(type, field);
                Input typed = new ChangeDecoder(table).decode(ORIGIN, change, FeedDecoder.NO_ATTRIBUTES);
                Input parsed = new ChangeDecoder(table).decode(ORIGIN, change.text(), FeedDecoder.NO_ATTRIBUTES);

                assertThat(outcome(typed)).as("%s as %s", field, type).isEqualTo(outcome(parsed));
                if (typed instanceof Input.Change accepted) {
                    assertThat(accepted.raw()).isSameAs(change);
                }
            }
        }
        assertThat(outcome(new ChangeDecoder(table("long", "bits")).decode(ORIGIN, change, FeedDecoder.NO_ATTRIBUTES)))
                .containsExactly("-00:00:01.5", 65L);
    }

    private static Table table(String type, String field) {
        String file = """
            name: p
            sources: {s: {columns: {k: string}}}
            tables: {t: {columns: {k: {type: string, path: time}, v: {type: %s, path: %s}}, key: [k]}}
            query: SELECT t.v FROM s JOIN t ON t.k = s.k
            """;
        return PipelineFile.parse("p.yaml", file.formatted(type, field), Map.of())
                .tables()
                .get(0);
    }

    private static List<Object> outcome(Input input) {
        return input instanceof Input.Unreadable bad
                ? List.of(bad.reason(), bad.raw())
                : Arrays.asList(((TableChange.Upsert) ((Input.Change) input).change()).values());
    }

    @Test
    void aFewBytesCannotFillTheMemoryWithNulls() {
        AvroDecoder nulls = new AvroDecoder(Schema.createArray(Schema.create(Schema.Type.NULL)));

        assertThatThrownBy(() -> nulls.decode(HexFormat.of().parseHex("8080808004" + "00"), 0, false))
                .hasMessageContaining("an array is too long");
    }

    @Test
    void anArrayIsLimitedByItsSizeAsJsonAndNotByItsItems() throws BadRow {
        AvroDecoder nulls = new AvroDecoder(Schema.createArray(Schema.create(Schema.Type.NULL)));

        assertThat((List<?>) nulls.decode(HexFormat.of().parseHex("80808002" + "00"), 0, false))
                .hasSize(1 << 21);
    }

    @Test
    void anyBytesGiveARecordOrARejection() throws IOException {
        long seed = Long.getLong("seed", 1);
        SplittableRandom random = new SplittableRandom(seed);
        AvroDecoder avro = new AvroDecoder(SCHEMA);
        ObjectMapper json = new ObjectMapper();
        int read = 0;
        for (int round = 0; round < Integer.getInteger("rounds", 20_000); round++) {
            byte[] record = new byte[random.nextInt(1, 12)];
            for (int i = 0; i < record.length; i++) {
                record[i] = (byte) (random.nextInt(4) == 0 ? random.nextInt(256) : 2 * random.nextInt(9));
            }
            try {
                assertThat(json.readTree(JsonValues.print(avro.decode(record, 0, false)))
                                .has("v"))
                        .as("seed %d, round %d", seed, round)
                        .isTrue();
                read++;
            } catch (BadRow rejected) {
                assertThat(rejected.reason()).startsWith("the value does not fit its Avro schema");
            }
        }
        assertThat(read).isPositive();
    }
}
