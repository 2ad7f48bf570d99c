package dev.tenon.formats.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows with the fields or headers that Debezium's ExtractNewRecordState adds. */
class FlattenedEventsTest {
    private final Decoding table = new Decoding("columns: {id: long, v: string}, key: id, source-table: public.users");

    @Test
    void addedFieldsAndHeadersGiveTheChangeOfTheWholeEvent() {
        TableChange whole = table.change(
                null,
                "{'op':'r','ts_ms':9,'after':{'id':1,'v':'a'},'source':{'connector':'postgresql','db':'shop','schema':'public','table':'users','ts_ms':5,'lsn':90,'snapshot':'last'}}");
        assertThat(
                        table.change(
                                null,
                                "{'id':1,'v':'a','__op':'r','__ts_ms':9,'__db':'shop','__source_schema':'public','__table':'users','__source_ts_ms':5,'__lsn':90,'__snapshot':'last'}"))
                .usingRecursiveComparison()
                .isEqualTo(whole);
        table.attributes.putAll(Map.of(
                "__op", "\"r\"",
                "__ts_ms", "9",
                "__db", "shop",
                "__schema", "public",
                "__table", "{\"schema\":{},\"payload\":\"users\"}",
                "__source_ts_ms", "5",
                "__source_lsn", "90",
                "__snapshot", "last"));
        assertThat(table.change(null, "{'id':1,'v':'a'}"))
                .usingRecursiveComparison()
                .isEqualTo(whole);
    }

    @ParameterizedTest
    @ValueSource(strings = {"'__deleted':'true'", "'__deleted':true", "'__DELETED':'True'", "'__op':'d'"})
    void aDeleteIsMarkedInAnyOfTheseWays(String mark) {
        assertThat(table.read("{'id':1,'v':null," + mark + "}")).isEqualTo("delete 1");
    }

    @Test
    void aRowThatSaysOnlyThatItIsNotDeletedIsPlain() {
        assertThat(((TableChange.Upsert) table.change(null, "{'id':1,'__deleted':'false','__v':3}")).snapshot())
                .isEqualTo(TableChange.Snapshot.PLAIN);
        assertThat(((TableChange.Upsert) table.change(null, "{'id':1,'__deleted':false,'__lsn':3}")).snapshot())
                .isEqualTo(TableChange.Snapshot.NO);
    }

    @Test
    void aRecordWithNoValueIsADeleteWhereItsHeadersPlaceIt() {
        table.attributes.put("__op", "d");
        assertThat(table.read("{'id':1}", null)).isEqualTo("tombstone 1");
        table.attributes.put("__lsn", "90");
        assertThat(table.read("{'id':1}", null)).isEqualTo("delete 1");
        assertThat(table.change("{'id':1}", null).source().position()).isEqualTo(new LogPosition(0, 90, 0));
    }

    @Test
    void mysqlsOffsetCountsOnlyWithItsFile() {
        assertThat(table.change(null, "{'id':1,'__file':'b.000003','__pos':40,'__row':2}")
                        .source()
                        .position())
                .isEqualTo(new LogPosition(3, 40, 2));
        assertThat(table.change(null, "{'id':1,'__pos':40}").source().position())
                .isEqualTo(LogPosition.UNKNOWN);
    }

    @Test
    void theConnectorsTimeDatesAChangeThatHasNoOtherButNeverOverrulesAPosition() {
        TableChange.Upsert row = (TableChange.Upsert) table.change(null, "{'id':1,'v':'a','__ts_ms':9,'__lsn':90}");
        assertThat(row.time()).hasValue(9000);
        assertThat(row.source())
                .isEqualTo(
                        new ChangeSource(null, new LogPosition(0, 90, 0), OptionalLong.empty(), OptionalLong.of(9000)));
        assertThat(table.change(null, "{'id':1,'__ts_ms':9}").source())
                .isEqualTo(ChangeSource.at(LogPosition.UNKNOWN, OptionalLong.of(9000)));
    }

    @Test
    void partOfATablesNameIsEnough() {
        assertThat(table.read("{'id':1,'__table':'users'}")).isEqualTo("put 1 null");
        assertThat(table.read("{'id':1,'__table':'users','__db':'shop','__lsn':1}"))
                .isEqualTo("put 1 null");
        assertThat(table.read("{'id':1,'__table':'users','__schema':'audit'}")).isEqualTo("nothing");
        assertThat(table.read("{'id':'x','__table':'orders'}")).isEqualTo("nothing");
    }

    @Test
    void cellsOfCsvAreFieldsToo() {
        assertThat(cells(new Object[] {1L, null}, Map.of("__deleted", "TRUE"))).isEqualTo("delete 1");
        assertThat(cells(new Object[] {1L, "__debezium_unavailable_value"}, Map.of("__op", "u")))
                .isEqualTo("put 1 unchanged");
        assertThat(cells(new Object[] {1L, "a"}, Map.of("__table", "orders"))).isEqualTo("nothing");
        assertThat(cells(new Object[] {null, "a"}, Map.of("__op", "d"))).startsWith("stop");
        assertThat(table.inFile().decoder.mayBeChange(table.origin, "id,v,__op"))
                .isTrue();
        assertThat(table.decoder.mayBeChange(table.origin, "id,v,op")).isFalse();
    }

    private String cells(Object[] values, Map<String, String> added) {
        Input input = table.decoder.row(table.origin, values, added, () -> "");
        return table.tell(input);
    }
}
