package dev.tenon.formats.debezium;

import static dev.tenon.formats.debezium.Decoding.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.formats.Decoders;
import dev.tenon.sql.PipelineFile;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A source reads the row in an envelope, unless its columns are the envelope's. */
class EnvelopeDecoderTest {
    private static final String COLUMNS = "columns: {id: string, item: string}";
    private static final String EVENT = "'specversion':'1.0','id':'e9','source':'/shop','type':'order'";
    private static final Origin.Offset LINE = new Origin.Offset(new Split("f", true), 7);

    private final Map<String, String> attributes = new HashMap<>();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ROW",
                "{'op':'c','before':null,'after':ROW,SOURCE}",
                "{'op':'r','after':ROW}",
                "{'schema':null,'payload':ROW}",
                "{'schema':{'type':'struct'},'payload':{'op':'c','after':ROW,SOURCE}}",
                "{EVENT,'data':ROW}",
                "{EVENT,'data_base64':'BASE64'}",
                "{EVENT,'data':{'op':'c','after':ROW,SOURCE}}",
                "{EVENT,'iodebeziumop':'c','data':{'schema':null,'payload':{'before':null,'after':ROW}}}",
                "{'id':'o1','item':'tea','__op':'c','__deleted':'false'}",
                "{'id':'o1','item':'tea','op':'u','before':{'id':'x'},'after':{'id':'y','item':'z'}}"
            })
    void everyFormGivesTheRow(String record) {
        assertThat(read(COLUMNS, record)).isEqualTo("[o1, tea]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            op: string, k: {type: string, path: after.id}  | {'op':'u','after':ROW,SOURCE}                        | [u, o1]
            k: {type: string, path: after.id}              | {'op':'d','before':ROW,'after':null,SOURCE}          | [null]
            op: string, ts_ms: long                        | {'op':'t','ts_ms':4,SOURCE}                          | [t, 4]
            k: {type: string, path: payload.id}            | {'schema':{},'payload':ROW}                          | [o1]
            k: {type: string, path: payload.after.id}      | {'schema':{},'payload':{'op':'u','after':ROW}}       | [o1]
            k: {type: string, path: payload.id}            | {'schema':{},'payload':{'id':'a','payload':ROW}}     | [a]
            payload: json                                  | {'payload':{'a':1}}                                  | [{"a":1}]
            id: string, k: {type: string, path: data.id}   | {EVENT,'data':ROW}                                   | [e9, o1]
            id: string, type: string, subject: string      | {EVENT,'data':ROW}                                   | [e9, order, null]
            id: string, data: string                       | {EVENT,'data':'words'}                               | [e9, words]
            id: string, item: string, note: string         | {EVENT,'item':'flat'}                                | [e9, flat, null]
            id: string, __op: string                       | {'id':'o1','__op':'u'}                               | [o1, u]
            id: string                                     | {EVENT,'data':ROW}                                   | [o1]
            id: string, note: string                       | {EVENT,'data':ROW}                                   | [o1, null]
            id: string, k: {type: string, path: payload.item} | {'schema':{},'payload':{'id':'a','payload':ROW}}  | [a, tea]
            """)
    void theColumnsSayWhetherTheEnvelopeIsMeant(String columns, String record, String row) {
        assertThat(read("columns: {" + columns + "}", record)).isEqualTo(row);
    }

    @Test
    void aSchemasLogicalTypesAreDecodedWhereverTheColumnsPoint() {
        String fields = """
                'fields':[{'field':'sum','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}},
                {'field':'at','name':'io.debezium.time.MicroTimestamp'}]""";
        String row = "{'sum':'BOI=','at':7}";
        String columns = "columns: {sum: decimal, at: timestamp}";
        String change =
                "{'schema':{'fields':[{'field':'after',%s}]},'payload':{'op':'c','after':%s}}".formatted(fields, row);

        assertThat(read(columns, "{'schema':{%s},'payload':%s}".formatted(fields, row)))
                .isEqualTo("[12.50, 7]");
        assertThat(read(columns, change)).isEqualTo("[12.50, 7]");
        assertThat(read("columns: {s: {type: decimal, path: after.sum}}", change))
                .isEqualTo("[12.50]");
    }

    @Test
    void aConnectorsDecimalWithNoSchemaIsNotGuessed() {
        String change = "{'op':'c','after':{'sum':'1234'},SOURCE}";
        assertThat(read("columns: {sum: decimal}", change)).contains("rejected", "decimals: string");
        assertThat(read("columns: {sum: decimal}, decimals: string", change)).isEqualTo("[1234]");
    }

    @Test
    void aCloudEventGivesItsAttributesAndItsId() {
        String columns = "columns: {item: string, kind: {type: string, attribute: type}}";
        assertThat(read(columns, "{EVENT,'data':ROW}")).isEqualTo("[tea, order]");
        assertThat(originOf("{EVENT,'data':ROW}"))
                .isEqualTo(new Origin.Offset(LINE.split(), 7, new Origin.Event("/shop", "e9")));
        assertThat(read(COLUMNS, "{EVENT,'data':[1]}")).contains("rejected", "not a JSON object");
    }

    @Test
    void rowsToWhichDebeziumGivesOneIdAreToldApart() {
        String event = "{EVENT,'iodebeziumop':'r','data':{'after':{'id':'%s','item':'tea'}}}";
        assertThat(originOf(event.formatted("a")))
                .isEqualTo(originOf(event.formatted("a")))
                .isNotEqualTo(originOf(event.formatted("b")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'op':'u','before':null,'after':ROW,SOURCE}",
                "{'op':'u','before':{'id':'o1','item':'milk'},'after':ROW,SOURCE}",
                "{'schema':null,'payload':{'op':'d','before':ROW,'after':null,SOURCE}}",
                "{'op':'t',SOURCE}",
                "{EVENT,'iodebeziumop':'d','data':{'before':ROW}}",
                "{'id':'o1','__deleted':'true'}",
                "{'id':'o1','__op':'u'}"
            })
    void anyOtherChangeStopsThePipelineUnlessItIsToBeSkipped(String record) {
        assertThat(read(COLUMNS, record)).startsWith("stops: it is a");
        assertThat(read(COLUMNS + ", skip-changes: true", record)).isEqualTo("skipped");
    }

    @Test
    void theOpMayComeInAHeaderOrACell() {
        attributes.put("iodebeziumop", "c");
        assertThat(read(COLUMNS, "{'after':ROW}")).isEqualTo("[o1, tea]");
        attributes.clear();
        attributes.put("__op", "d");
        assertThat(read(COLUMNS, "ROW")).startsWith("stops");
        assertThat(words(decoder(COLUMNS).row(LINE, new Object[] {"o1", "tea"}, Map.of("__op", "u"), () -> "")))
                .startsWith("stops");
    }

    @Test
    void aHeartbeatAndAnUpdateOfOtherColumnsStopNothing() {
        assertThat(read(COLUMNS, "{'op':'m',SOURCE}")).isEqualTo("skipped");
        assertThat(read(COLUMNS, "{'op':'u','before':{'id':'o1','item':'tea','n':1},'after':ROW,SOURCE}"))
                .isEqualTo("skipped");
    }

    private static FeedDecoder decoder(String settings) {
        String file = "{name: p, sources: {s: {%s}}, query: 'SELECT * FROM s'}".formatted(settings);
        return Decoders.of(
                PipelineFile.parse("p.yaml", file, Map.of()).sources().get(0));
    }

    private Input input(String settings, String record) {
        String row = "{'id':'o1','item':'tea'}";
        String text = record.replace("ROW", row)
                .replace("SOURCE", Decoding.POSTGRES)
                .replace("EVENT", EVENT)
                .replace("BASE64", new String(Base64.getEncoder().encode(bytes(row)), UTF_8));
        return decoder(settings).decode(LINE, bytes(text), attributes::get);
    }

    private Origin originOf(String record) {
        return ((Input.StreamRow) input(COLUMNS, record)).origin();
    }

    private String read(String settings, String record) {
        return words(input(settings, record));
    }

    private static String words(Input input) {
        if (input instanceof Input.Unreadable bad) {
            return (bad.isChange() ? "stops: " : "rejected: ") + bad.reason();
        }
        return input instanceof Input.Skipped ? "skipped" : Arrays.toString(((Input.StreamRow) input).values());
    }
}
