package dev.tenon.formats.debezium;

import static dev.tenon.formats.debezium.Decoding.MYSQL;
import static dev.tenon.formats.debezium.Decoding.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.table.TableChange;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a record's key and an event's old row tell about the table's key. */
class RecordKeysTest {
    private static final String BY_ID = "columns: {id: long, v: string}, key: id";
    private static final String BY_EMAIL = "columns: {email: string, tier: string}, key: email";

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }

    private static String event(String op, String before, String after) {
        return "{'op':'%s','before':%s,'after':%s,%s}".formatted(op, before, after, POSTGRES);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'id':15}",
                "{'ID':'15','other':'x'}",
                "{'schema':{},'payload':{'id':15}}",
                "{'schema':{},'payload':15}",
                "15",
                "'15'",
                "Struct{id=15}",
                "Struct{other=a, b,id=15,more=}"
            })
    void aTombstoneDeletesItsKeyAtTheRecordsTime(String key) {
        Decoding table = new Decoding(BY_ID);
        table.attributes.put("timestamp", "7");
        assertThat(table.read(key, null)).isEqualTo("tombstone 15");
        assertThat(((TableChange.Tombstone) table.change(key, null)).time()).hasValue(7000);
    }

    @ParameterizedTest
    @CsvSource({
        "long, 0000000000000005, 5",
        "long, ffffffffffffffff, -1",
        "long, 00000100, 256",
        "long, 0005, 5",
        "decimal, 0000000000000005, 5",
        "string, 0000000000000005, 5",
        "string, 123e4567e89b12d3a456426614174000, 123e4567-e89b-12d3-a456-426614174000",
        "string, 6162636465666768, abcdefgh",
        "string, 5374727563747b69643d3030372c78797d, '007,xy'",
        "'{type: long, attribute: key}', 00000000000000ff, 255"
    })
    void aKeyIsBinaryWhereItIsNoText(String type, String key, String expected) {
        assertThat(new Decoding("columns: {id: " + type + "}, key: id").read(hex(key), null))
                .isEqualTo("tombstone " + expected);
    }

    @Test
    void aBinaryKeyThatReadsAsTextTooNeedsTheSetting() {
        Decoding table = new Decoding(BY_ID);
        assertThat(table.read("1234", "{'id':1234}")).isEqualTo("put 1234 null");
        assertThat(table.read("1234", null)).isEqualTo("tombstone 1234");
        assertThat(table.read("abcd", null)).contains("stop", "record-key: binary");
        assertThat(table.read("1234", "{'id':825373492}")).contains("stop", "record-key: binary");
        assertThat(table.read("1234", null)).contains("stop", "\"1234\" or the binary 825373492");
        assertThat(table.read("abcd", null)).isEqualTo("tombstone 1633837924");

        Decoding binary = new Decoding(BY_ID + ", record-key: binary");
        assertThat(binary.read("1234", "{'id':825373492}")).isEqualTo("put 825373492 null");
        assertThat(binary.read("1234", null)).isEqualTo("tombstone 825373492");
        assertThat(binary.read("  ", null)).isEqualTo("tombstone 8224");
        assertThat(new Decoding(BY_ID + ", record-key: text").read(hex("0005"), null))
                .startsWith("stop");
    }

    @Test
    void aTombstoneThatCanNameNoRowStops() {
        assertThat(new Decoding(BY_ID).read("{'customer':1}", null)).contains("stop", "(customer), and not id");
        assertThat(new Decoding(BY_ID).read("Struct{customer=1}", null)).contains("stop", "(customer), and not id");
        assertThat(new Decoding(BY_ID).read(hex("000000000102"), null)).contains("stop", "schema-registry");
        assertThat(new Decoding("columns: {a: long, b: long}, key: [a, b]").read("1", null))
                .contains("stop", "2 columns");

        Decoding table = new Decoding(BY_EMAIL);
        assertThat(table.read("customer-5", "{'email':'a@b'}")).isEqualTo("put a@b null");
        assertThat(table.read("customer-5", null)).contains("stop", "not their (email)", "record-key: ignored");
        assertThat(new Decoding(BY_EMAIL + ", record-key: ignored").read("customer-5", null))
                .isEqualTo("nothing");
    }

    @Test
    void aComputedKeyIsComputedFromTheRecordsKey() {
        Decoding table = new Decoding("columns: {k: {type: string, expr: 'LOWER(code)'}, code: string}, key: k");
        assertThat(table.read("{'code':'A'}", event("u", "null", "{'code':'A'}")))
                .isEqualTo("put a A");
        assertThat(table.read("{'code':'A'}", null)).isEqualTo("tombstone a");
    }

    @Test
    void aTombstoneIsOfTheDatabaseTableOfItsKeyOrItsDelete() {
        Decoding table = new Decoding(BY_ID + ", source-table: shop.public.users_*");
        String key = "{'id':1,'__dbz__physicalTableIdentifier':'cdc.public.%s'}";
        assertThat(table.change(key.formatted("users_1"), null).source().table())
                .isEqualTo("public.users_1");
        assertThat(table.read(key.formatted("orders"), null)).isEqualTo("nothing");
        assertThat(table.read(key.formatted("users_1"), event("c", "null", "{'id':1,'v':'a'}")))
                .isEqualTo("put 1 a");

        assertThat(table.read("{'id':2}", "{'op':'d','before':{'id':2},'source':{'table':'orders'}}"))
                .isEqualTo("nothing");
        assertThat(table.read("{'id':2}", null)).isEqualTo("nothing");
        assertThat(table.read("{'id':2}", "{'op':'d','before':{'id':2},'source':{'table':'users_2'}}"))
                .isEqualTo("delete 2");
        assertThat(table.read("{'id':2}", null)).isEqualTo("tombstone 2");
    }

    @Test
    void aNewRowNeedsAFreeKeyWhereThePrimaryKeyHasMore() {
        Decoding table = new Decoding(BY_ID);
        String row = "{'id':1,'line':2,'v':'a'}";
        assertThat(table.read("{'id':1,'line':2}", event("c", "null", row))).isEqualTo("new 1 a");
        assertThat(table.read("{'id':1,'line':2}", event("r", "null", row))).isEqualTo("new 1 a");
        assertThat(table.read("{'id':1,'line':2}", event("u", "null", row))).isEqualTo("put 1 a");
        assertThat(table.read(
                        "{'id':1,'line':2}", event("r", "null", row).replace("'lsn':90", "'snapshot':'incremental'")))
                .isEqualTo("put 1 a");
        assertThat(table.read("{'id':1,'line':2}", row)).isEqualTo("put 1 a");
        assertThat(table.read("{'id':1}", event("c", "null", row))).isEqualTo("put 1 a");
    }

    @Test
    void aKeyThatIsNotThePrimaryKeyFollowsTheOldRow() {
        Decoding table = new Decoding(BY_EMAIL);
        String a = "{'id':1,'email':'a','tier':'gold'}";
        String b = a.replace("'a'", "'b'");
        String none = a.replace("'a'", "null");
        assertThat(table.read("{'id':1}", event("u", a, a))).isEqualTo("put a gold");
        assertThat(table.read("{'id':1}", event("u", a, b))).isEqualTo("delete a, new b gold");
        assertThat(table.read(event("u", a, b))).isEqualTo("delete a, put b gold");
        assertThat(table.read("{'id':1}", event("u", a.replace("'a'", "''"), b)))
                .isEqualTo("delete , new b gold");
        assertThat(table.read("{'id':1}", event("u", a, none))).isEqualTo("delete a");
        assertThat(table.read("{'id':1}", event("u", none, b))).isEqualTo("new b gold");
        assertThat(table.read("{'id':1}", event("u", none, none))).startsWith("reject");
        assertThat(table.read("{'id':1}", event("d", none, "null"))).isEqualTo("nothing");
        assertThat(table.read("{'id':1}", event("d", b, "null"))).isEqualTo("delete b");
        assertThat(table.read("{'id':1}", null)).isEqualTo("nothing");
    }

    @Test
    void withoutTheOldRowAnotherKeyThanThePrimaryOneStops() {
        Decoding table = new Decoding(BY_EMAIL);
        String row = "{'id':1,'email':'a','tier':'gold'}";
        String dummies = "{'id':1,'email':'','tier':null}";
        assertThat(table.read("{'id':1}", event("u", "null", row)))
                .contains("stop", "(email)", "REPLICA IDENTITY FULL");
        assertThat(table.read("{'id':1}", event("u", dummies, row))).contains("stop", "REPLICA IDENTITY FULL");
        assertThat(table.read("{'id':1}", event("d", dummies, "null"))).contains("stop", "REPLICA IDENTITY FULL");
        assertThat(table.read(event("d", dummies, "null"))).contains("stop", "REPLICA IDENTITY FULL");
        assertThat(table.read(event("u", "null", row.replace("'a'", "null")))).startsWith("stop");
        assertThat(table.read(event("d", dummies, "null").replace(POSTGRES, MYSQL)))
                .isEqualTo("delete ");
        assertThat(new Decoding(BY_EMAIL + ", record-key: ignored").read("{'id':1}", event("u", "null", row)))
                .isEqualTo("put a gold");
    }

    @Test
    void aPrimaryKeyMayBeZero() {
        Decoding table = new Decoding(BY_ID);
        assertThat(table.read(event("d", "{'id':0,'v':null}", "null"))).isEqualTo("delete 0");
        assertThat(table.read("{'id':0}", event("d", "{'v':'','id':0}", "null")))
                .isEqualTo("delete 0");
    }
}
