package dev.tenon.tools.hostile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.cdc.DatabaseUrl;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.value.ByteSizes;
import dev.tenon.core.value.Durations;
import dev.tenon.core.value.Timestamps;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.SourceDecoder;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.formats.cloudevents.HeaderValues;
import dev.tenon.formats.cloudevents.StructuredMode;
import dev.tenon.formats.debezium.ChangeDecoder;
import dev.tenon.sql.PipelineError;
import dev.tenon.sql.PipelineFile;
import dev.tenon.sql.explain.Explain;
import dev.tenon.tools.wiring.Connectors;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Damaged input gets a value or a refusal in words. SQL, files and Avro are fuzzed in their own modules. */
@Timeout(300)
class ParserFuzzTest {
    private static final Origin ORIGIN = new Origin.Event("test", "1");
    private static final String PIPELINE = """
            name: p
            retention: 2 hours
            sources:
              a: &a
                columns:
                  k: long
                  ts: timestamp(micros)
                  amount: decimal(10,2)
                  doc: json
                  day: {type: date, format: "dd/MM/yyyy", path: x.day}
                  part: {type: string, expr: "JSON_VALUE(JSON_QUERY(text, '$.a'), '$[1].b')"}
                  text: string
                time: ts
                watermark: ${DELAY:5s}
                timezone: Europe/Paris
                nulls: [NA]
                from: {cloudevents: {type: a, source: /s}}
              b: {<<: *a, idle: 1m, from: {kafka: {bootstrap: "localhost:1", topic: b, start: 2025-03-01T00:00:00Z}}}
            tables:
              t:
                columns: {id: long, amount: decimal, day: date, at: timestamp}
                key: [id]
                from: {file: {path: t.jsonl}}
            query: |
              SELECT a.k, t.day FROM a JOIN t ON t.id = a.k JOIN b ON a.k = b.k
            to: {cloudevents: {type: out}}
            """;
    private static final Pipeline VALID = PipelineFile.parse("p.yaml", PIPELINE, Map.of(), Connectors.kinds());

    @Test
    void aPipelineFile() {
        Damage.fuzz(1500, List.of(PIPELINE), text -> {
            try {
                assertThat(Explain.of(PipelineFile.parse("p.yaml", text, Map.of(), Connectors.kinds())))
                        .isNotBlank();
            } catch (PipelineError refused) {
                assertThat(refused.getMessage()).startsWith("p.yaml:").doesNotContain("Exception");
                assertThat(refused.fixes()).isNotEmpty();
            }
        });
    }

    @Test
    void aChangeEvent() {
        String rows = "'before':null,'after':{'id':1,'amount':'EtaH','day':18460,'at':1595008822123456}";
        String schema = "{'type':'struct','fields':[{'field':'after','type':'struct','fields':["
                + "{'field':'amount','type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'4'}},"
                + "{'field':'day','type':'int32','name':'io.debezium.time.Date'},"
                + "{'field':'at','type':'int64','name':'io.debezium.time.MicroTimestamp'}]}]}";
        decodes(
                new ChangeDecoder(VALID.tables().get(0)),
                "{'schema':" + schema + ",'payload':{" + rows
                        + ",'op':'u','source':{'ts_ms':5,'file':'b.01','pos':4,'row':0}}}",
                "{'op':'c','after':{'id':1,'amount':{'scale':2,'value':'EtaH'}},'source':{'lsn':'0/16B3748','table':'t'}}",
                "{'specversion':'1.0','type':'x','source':'/db','iodebeziumop':'d','iodebeziumtsms':'5','data':{'before':{'id':1}}}");
    }

    @Test
    void aRowWithJsonInItsText() {
        decodes(
                new SourceDecoder(VALID.sources().get(0)),
                "{'k':'1.2e3','ts':'4 Mar 2024 9:05 PM','amount':'-1234.50','doc':{'a':[1e3]},'x':{'day':'01/02/2024'}}",
                "{'text':'{\\'a\\':[-1.5e2,{\\'b\\':\\'\\\\u00e9\\\\n\\'},true,null]}'}");
    }

    private static void decodes(FeedDecoder decoder, String... samples) {
        List<String> records = List.of(samples).stream()
                .map(sample -> sample.replace('\'', '"'))
                .toList();
        records.forEach(record -> assertThat(decode(decoder, record)).isNotInstanceOf(Input.Unreadable.class));
        Damage.fuzz(6000, records, text -> {
            if (decode(decoder, text) instanceof Input.Unreadable rejected) {
                assertThat(rejected.reason()).isNotBlank().doesNotContain("Exception");
            }
        });
    }

    private static Input decode(FeedDecoder decoder, String record) {
        return decoder.decode(ORIGIN, record.getBytes(UTF_8), FeedDecoder.NO_ATTRIBUTES);
    }

    @Test
    void aCloudEvent() {
        String start = "{\"specversion\":\"1.0\",\"id\":\"1\",\"source\":\"/s\",\"type\":\"a\",";
        String event = start + "\"data\":{\"k\":[1.5,\"x\"]}}";
        Damage.fuzz(
                6000,
                List.of(event, "[" + event + "," + start + "\"data_base64\":\"e30=\"}]", start + "\"data\":\"text\"}"),
                text -> {
                    try {
                        assertThat(StructuredMode.read(text.getBytes(UTF_8), text.startsWith("[")))
                                .allSatisfy(read -> assertThat(read.id()).isNotEmpty());
                    } catch (BadEvent refused) {
                        assertThat(refused.getMessage()).startsWith("not a ");
                    }
                });
    }

    @Test
    void aHeaderValue() {
        Damage.fuzz(3000, List.of("a%20b%C3%A9", " 100% \"x\" "), text -> {
            String value = HeaderValues.decode(text);
            assertThat(HeaderValues.decode(HeaderValues.encode(value)).getBytes(UTF_8))
                    .isEqualTo(value.getBytes(UTF_8));
        });
    }

    @Test
    void aTime() {
        ZoneId zone = ZoneId.of("America/New_York");
        Damage.fuzz(
                20_000,
                List.of(
                        "2024-03-04T10:00:00.123456+01:00",
                        "Mon, 04 Mar 2024 10:00:00 GMT",
                        "March 4, 2024 9:05 PM",
                        "04.03.2024 10:00 Europe/Paris",
                        "20240304T100000Z",
                        "9999-12-31 23:59:59",
                        "0001/01/01"),
                text -> {
                    Long micros = Timestamps.parse(text, zone);
                    if (micros != null) {
                        assertThat(Timestamps.parse(Timestamps.print(micros), zone))
                                .isEqualTo(micros);
                    }
                    Long day = Timestamps.parseDate(text);
                    if (day != null) {
                        assertThat(Timestamps.parseDate(Timestamps.printDate(day)))
                                .isEqualTo(day);
                    }
                });
    }

    @Test
    void aDurationOrASize() {
        Damage.fuzz(6000, List.of("1h30m", "30 minutes", "1.5s", "500ms", "1.5 GiB", "512kb"), text -> {
            Durations.parse(text)
                    .ifPresent(read ->
                            assertThat(Durations.parse(Durations.format(read))).hasValue(read));
            ByteSizes.parse(text).ifPresent(bytes -> assertThat(bytes).isPositive());
        });
    }

    @Test
    void aDatabaseUrl() {
        Damage.fuzz(
                3000,
                List.of(
                        "postgresql://ann:hunter%32@localhost:1/shop?ssl=true",
                        "jdbc:mysql://[::1]/shop?user=a@b&password=hunter2"),
                text -> {
                    try {
                        assertThat(DatabaseUrl.parse(text).port()).isBetween(1, 65_535);
                    } catch (IllegalArgumentException refused) {
                        assertThat(refused.getMessage())
                                .matches("(is not|has a port) .*")
                                .doesNotContain("hunter");
                    }
                });
    }
}
