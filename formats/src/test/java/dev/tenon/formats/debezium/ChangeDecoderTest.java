package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.ChangeFormat;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.table.TableChange.Snapshot;
import dev.tenon.core.value.Type;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ChangeDecoderTest {
    private static final Origin LINE_7 = new Origin.Offset(new Split("f", true), 7);
    private static final String SOURCE = "'source':{'ts_ms':5,'lsn':90,'snapshot':'false'}";
    private static final OptionalLong TIME = OptionalLong.of(5000);
    private static final ChangeSource POSITION = ChangeSource.at(new LogPosition(0, 90, 0), TIME);

    private ChangeDecoder decoder = decoder(Type.STRING, OptionalInt.empty());
    private Map<String, String> attributes = Map.of();

    private static ChangeDecoder decoder(Type type, OptionalInt time) {
        Schema schema = Schema.of(List.of(
                Column.of("id", Type.LONG),
                new Column("v", type, new Column.Field(List.of("v")), ChronoUnit.MILLIS, null, false, true)));
        return new ChangeDecoder(new Table("t", schema, List.of(0), time, Duration.ZERO, null, null));
    }

    private static byte[] bytes(String json) {
        return json == null ? null : json.replace('\'', '"').getBytes(UTF_8);
    }

    private Input input(String key, String value) {
        return decoder.decode(LINE_7, Decoding.record(bytes(key)), Decoding.record(bytes(value)), attributes::get);
    }

    private TableChange change(String key, String value) {
        Input input = input(key, value);
        assertThat(input).isInstanceOf(Input.Change.class);
        return ((Input.Change) input).change();
    }

    private TableChange.Upsert upsert(String value) {
        return (TableChange.Upsert) change(null, value);
    }

    private String reason(String value) {
        return ((Input.Unreadable) input(null, value)).reason();
    }

    private static void same(TableChange actual, TableChange expected) {
        assertThat(actual).hasSameClassAs(expected).usingRecursiveComparison().isEqualTo(expected);
    }

    @Test
    void aFieldMayDifferFromItsColumnInSeparators() {
        same(
                change(null, "{'op':'c','after':{'_id':1,'V_':'a'}," + SOURCE + "}"),
                new TableChange.Upsert(new Object[] {1L, "a"}, TIME, POSITION, Snapshot.NO));
        same(change("{'_id':1}", null), change("{'id':1}", null));
    }

    @Test
    void everyFormOfAnEventGivesTheSameChange() {
        TableChange expected = new TableChange.Upsert(new Object[] {1L, "a"}, TIME, POSITION, Snapshot.NO);
        String rows = "'before':null,'after':{'id':1,'v':'a'}";
        String plain = "{" + rows + "," + SOURCE + ",'op':'u','ts_ms':999}";
        same(upsert(plain), expected);
        same(upsert("{'schema':{'type':'struct'},'payload':" + plain + "}"), expected);
        same(
                upsert(
                        "{'specversion':'1.0','type':'x','source':'/db','iodebeziumop':'u','iodebeziumtsms':'5','iodebeziumlsn':'90','data':{'schema':{},'payload':{"
                                + rows + "}}}"),
                expected);
        attributes = Map.of("iodebeziumop", "u", "iodebeziumtsms", "5", "iodebeziumlsn", "90");
        same(upsert("{" + rows + "}"), expected);
    }

    @ParameterizedTest
    @CsvSource({
        "r,first,FIRST_ROW",
        "r,true,ROW",
        "c,true,ROW",
        "r,first_in_data_collection,FIRST_ROW",
        "r,false,UNMARKED",
        "r,last,LAST_ROW",
        "r,last_in_data_collection,LAST_ROW",
        "r,incremental,NO",
        "c,false,NO"
    })
    void knowsSnapshotRows(String op, String snapshot, Snapshot expected) {
        assertThat(upsert("{'op':'" + op + "','after':{'id':1},'source':{'snapshot':'" + snapshot + "'}}")
                        .snapshot())
                .isEqualTo(expected);
    }

    @Test
    void aTimeAndAPositionMayHavePassedThroughADouble() {
        TableChange.Upsert change = upsert("{'op':'c','after':{'id':1},'source':{'ts_ms':5.0,'lsn':9.0E1}}");
        assertThat(change.time()).isEqualTo(TIME);
        assertThat(change.source()).isEqualTo(POSITION);
        assertThat(reason("{'op':'c','after':{'id':1},'source':{'ts_ms':5.5}}")).contains("ts_ms");
    }

    @Test
    void readsEachDatabasesPosition() {
        String event = "{'op':'c','after':{'id':1},'source':{";
        assertThat(upsert(event + "'file':'db2-bin.000012','pos':154,'row':3}}")
                        .source()
                        .position())
                .isEqualTo(new LogPosition(12, 154, 3));

        assertThat(upsert(event + "'scn':'77'}}").source().position()).isEqualTo(new LogPosition(0, 77, 0));
        assertThat(upsert(event + "}}").source().position()).isEqualTo(LogPosition.UNKNOWN);
    }

    private ChangeSource sourceOf(String op, String source) {
        return upsert("{'op':'" + op + "','ts_ms':9,'after':{'id':1,'v':null},'source':{" + source + "}}")
                .source();
    }

    @Test
    void sqlServersChangesGoByCommitThenChangeThenSerialNumber() {
        String lsns = "'commit_lsn':'%s','change_lsn':'%s','event_serial_no':%d";
        assertThat(List.of(
                        sourceOf("r", "'commit_lsn':'00000027:00000758:0005','change_lsn':null"),
                        sourceOf("c", lsns.formatted("00000027:00000758:0006", "00000027:00000758:0002", 1)),
                        sourceOf("c", lsns.formatted("00000027:00000758:0006", "00000027:00000758:0002", 2)),
                        sourceOf("c", lsns.formatted("00000027:00000758:0006", "00000027:00000758:0003", 1)),
                        sourceOf("c", lsns.formatted("00000027:00000759:0001", "00000026:ffffffff:ffff", 1)),
                        sourceOf("c", lsns.formatted("ffffffff:ffffffff:ffff", "00000001:00000001:0001", 1))))
                .extracting(ChangeSource::position)
                .allMatch(LogPosition::isKnown)
                .doesNotHaveDuplicates()
                .isSorted();
    }

    @Test
    void oraclesRedoRecordOrdersTheChangesOfOneScn() {
        assertThat(sourceOf("c", "'scn':'77','rs_id':'0x000023.0000a1b2.01f0','ssn':1")
                        .position())
                .isLessThan(sourceOf("c", "'scn':'77','rs_id':'0x000023.0000a1b3.0010','ssn':0")
                        .position());
    }

    @Test
    void onlyAChangeNamesItsMySqlServer() {
        String place = "'server_id':7,'file':'bin.000002','pos':154";
        assertThat(sourceOf("c", place).position()).isEqualTo(new LogPosition(7, 2, 154, 0));
        assertThat(sourceOf("c", place + ",'snapshot':'true','ts_ms':0"))
                .isEqualTo(ChangeSource.at(new LogPosition(0, 2, 154, 0), OptionalLong.empty()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"'lsn':null", "'lsn':0", "'server_id':0,'file':'','pos':0,'row':0", "'commit_lsn':'NULL'"})
    void anIncrementalSnapshotsDummyIsNoPosition(String place) {
        assertThat(sourceOf("r", "'snapshot':'incremental'," + place).position())
                .isEqualTo(LogPosition.UNKNOWN);
    }

    @Test
    void onlyAConnectorSaysWhenItReadAChange() {
        assertThat(sourceOf("c", "'connector':'mysql'").readTime()).hasValue(9000);
        assertThat(sourceOf("c", "'lsn':1").readTime()).isEmpty();
        assertThat(upsert("{'op':'c','ts_ms':9,'ts_us':9001,'after':{'id':1,'v':1},'source':{'connector':'mysql'}}")
                        .source()
                        .readTime())
                .hasValue(9001);
    }

    @Test
    void aConnectorsRowMustHaveEveryColumnThatIsNotOptional() {
        Decoding table =
                new Decoding("columns: {id: long, teir: string, note: {type: string, optional: true}}, key: id");
        String event = "{'op':'c','after':{'id':1,'name':'Ada','tier':'gold'}";
        assertThat(table.read(event + "," + Decoding.POSTGRES + "}"))
                .isEqualTo(
                        "stop: column teir: the change has no field teir (the nearest is tier); correct the column's name or path, or if the database table may lack it, declare it as {type: string, optional: true}");
        assertThat(table.read("{'schema':{'fields':[{'field':'after'}]},'payload':" + event + "}}"))
                .startsWith("stop: column teir");
        assertThat(table.read("{'id':1,'__lsn':1,'__ts_ms':1}")).startsWith("stop: column teir");
        assertThat(table.read("{'op':'c','after':{'id':1,'TEIR':null}," + Decoding.POSTGRES + "}"))
                .isEqualTo("put 1 null null");
        assertThat(table.read(event + "}")).isEqualTo("put 1 null null");
        assertThat(table.read("{'schema':{'fields':[{'field':'id'}]},'payload':{'id':1}}"))
                .isEqualTo("put 1 null null");
    }

    @Test
    void onlyWhatMayBeAChangeStopsThePipeline() {
        Decoding topic = new Decoding("columns: {id: long, v: long}, key: id");
        assertThat(topic.read("{'id':1,'v':'x'}")).startsWith("stop");
        assertThat(topic.read("garbage")).startsWith("stop");
        assertThat(topic.read("{'after':{'id':1}}")).contains("stop", "no op");
        assertThat(topic.read("{'v':1}")).startsWith("reject");
        assertThat(topic.read("{'op':'c','after':{'id':null}}")).startsWith("reject");
        assertThat(((Input.Unreadable) topic.input(null, rowOf("users").replace("1", "'x'"))).sourceTable())
                .isEqualTo("shop.public.users");

        Decoding rows = new Decoding("columns: {id: long, v: long}, key: id").inFile();
        assertThat(rows.read("{'id':1,'v':'x'}")).startsWith("reject");
        assertThat(rows.read("{'id':1,")).startsWith("reject");

        Decoding events = new Decoding("columns: {id: long, v: long}, key: id").inFile();
        assertThat(events.read("{'before':null,'aft")).startsWith("stop");
        assertThat(events.read("{'op':'c','after':{'id':1,'v':'x'}}")).startsWith("stop");
        assertThat(events.read("5}}")).startsWith("stop");
        assertThat(events.read("Processed a total of 2 messages")).startsWith("reject");
    }

    @Test
    void aDeleteNeedsOnlyItsKeyFromBeforeOrFromKafka() {
        decoder = decoder(Type.DECIMAL, OptionalInt.empty());
        TableChange expected = new TableChange.Delete(new Object[] {1L, null}, TIME, POSITION);
        String nameless = "{'op':'d','before':null,'after':null," + SOURCE + "}";
        same(change(null, "{'op':'d','before':{'id':1,'v':'AA=='}," + SOURCE + "}"), expected);
        same(change("{'id':1}", nameless), expected);
        assertThat(reason(nameless)).contains("does not name its row");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "null",
                "{'schema':null,'payload':null}",
                "{'ts_ms':5}",
                "{'schema':{},'payload':{'ts_ms':5}}",
                "{'type':'STARTED','aggregate_type':'Initial Snapshot','additional_data':{}}",
                "{'type':'COMPLETED','aggregate_type':'Incremental Snapshot','additional_data':{}}",
                "{'status':'BEGIN','id':'1','event_count':null,'data_collections':null}",
                "{'source':{},'ddl':'DROP TABLE x'}"
            })
    void someEventsChangeNothing(String event) {
        assertThat(change(null, event)).isEqualTo(new TableChange.Nothing());
    }

    @Test
    void readsEventsWithoutRows() {
        assertThat(change(null, "{'op':'t'," + SOURCE + "}")).isEqualTo(new TableChange.Truncate(POSITION));
        assertThat(change(null, "{'op':'m','ts_ms':999," + SOURCE + "}")).isEqualTo(new TableChange.Heartbeat(5000));
        assertThat(change(null, "{'type':'COMPLETED','aggregate_type':'Initial Snapshot','additional_data':{}}"))
                .isEqualTo(new TableChange.SnapshotComplete());
    }

    @Test
    void rejectsWhatCannotBeApplied() {
        decoder = decoder(Type.DECIMAL, OptionalInt.empty());
        assertThat(reason("{'op':'c','after':{'id':1,'v':'EtaH'}}")).contains("column v", "decimal.handling.mode");
        assertThat(reason("{'op':'c','after':{'v':1}}")).contains("column id", "key");
        assertThat(reason("{'op':'u','after':null}")).contains("has no row");
        assertThat(reason("{'op':'x','after':{'id':1}}")).contains("op is unknown");
        assertThat(reason("{'op':'c','after':{'id':1},'source':{'ts_ms':'soon'}}"))
                .contains("source.ts_ms");
        assertThat(reason("{'op':")).contains("not valid JSON");
    }

    @Test
    void aPlainRowHasNoPosition() {
        same(
                upsert("{'id':1,'v':'a','op':'add','payload':{'id':2}}"),
                new TableChange.Upsert(
                        new Object[] {1L, "a"}, OptionalLong.empty(), ChangeSource.NONE, Snapshot.PLAIN));
        assertThat(change(null, "{'id':1,'__deleted':'true'}")).isInstanceOf(TableChange.Delete.class);
    }

    @Test
    void theTablesTimeColumnDatesAChange() {
        decoder = decoder(Type.TIMESTAMP, OptionalInt.of(1));
        assertThat(upsert("{'op':'u','after':{'id':1,'v':2}," + SOURCE + "}").time())
                .hasValue(2000);
        assertThat(reason("{'op':'u','after':{'id':1}," + SOURCE + "}")).contains("column v", "time");
        assertThat(((TableChange.Delete) change(null, "{'op':'d','before':{'id':1,'v':2}," + SOURCE + "}")).time())
                .isEqualTo(TIME);
    }

    private static String rowOf(String table) {
        return "{'op':'c','after':{'id':1},'source':{'db':'shop','schema':'public','table':'" + table + "'}}";
    }

    @Test
    void aChangeNamesItsDatabaseTableInFull() {
        assertThat(upsert(rowOf("users")).source().table()).isEqualTo("shop.public.users");
    }

    @ParameterizedTest
    @ValueSource(strings = {"users", "USERS", "public.users", "shop.public.users", "user*"})
    void aNamedDatabaseTableLeavesOthersOut(String name) {
        Schema schema = Schema.of(List.of(Column.of("id", Type.LONG)));
        decoder = new ChangeDecoder(new Table(
                "t", schema, List.of(0), OptionalInt.empty(), Duration.ZERO, null, null, name, ChangeFormat.DETECTED));
        assertThat(change(null, rowOf("old_users"))).isInstanceOf(TableChange.Nothing.class);
        assertThat(change(null, rowOf("users"))).isInstanceOf(TableChange.Upsert.class);
        assertThat(change(null, "{'op':'m','source':{'ts_ms':5,'table':''}}"))
                .isInstanceOf(TableChange.Heartbeat.class);
        attributes = Map.of("iodebeziumop", "t", "iodebeziumtable", "orders");
        assertThat(change(null, "{}")).isInstanceOf(TableChange.Nothing.class);
    }
}
