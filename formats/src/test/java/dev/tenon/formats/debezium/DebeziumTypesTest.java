package dev.tenon.formats.debezium;

import static dev.tenon.formats.debezium.Decoding.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.table.TableChange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The values are those that Debezium 3.4 writes, in each of its modes. */
class DebeziumTypesTest {
    private static Decoding table(String type) {
        return new Decoding("columns: {id: long, v: " + type + "}, key: id");
    }

    private static String withSchema(String field, String op, String value) {
        return "{'schema':{'fields':[{'field':'after','fields':[{'field':'V',%s}]}]},'payload':{'op':'%s','after':{'id':1,'V':%s},%s}}"
                .formatted(
                        field.replace("dbz.", "io.debezium.").replace("connect.", "org.apache.kafka.connect.data."),
                        op,
                        value,
                        POSTGRES);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            array<date> | 'type':'array','items':{'type':'int32','name':'dbz.time.Date'} | [1,null] | [1, null]
            array<timestamp> | 'type':'array','items':{'name':'dbz.time.MicroTimestamp'} | [7] | [7]
            array<decimal> | 'type':'array','items':{'name':'connect.Decimal','parameters':{'scale':'4'}} | ['EtaH'] | [123.4567]
            struct<d: string> | 'type':'struct','fields':[{'field':'D','name':'dbz.time.Date'}] | {'D':1} | [1970-01-02]
            map<string, string> | 'type':'struct','fields':[{'field':'D','name':'dbz.time.Date'}] | {'D':1} | {D=1970-01-02}
            map<string, double> | 'type':'map','values':{'type':'double'} | [[3,0.5]] | {3=0.5}
            struct<a: array<long>> | 'type':'string','name':'dbz.data.Json' | '{\\'a\\':[1]}' | [[1]]
            array<string> | 'type':'array','items':{'type':'string'} | ['__debezium_unavailable_value'] | unchanged
            struct<a: long> | 'type':'string','name':'dbz.data.Json' | '__debezium_unavailable_value' | unchanged
            """)
    void theSchemaExplainsThePartsOfANestedColumn(String type, String field, String value, String expected) {
        assertThat(table('"' + type + '"').read(withSchema(field, "u", value))).isEqualTo("put 1 " + expected);
    }

    private static String bare(String value) {
        return "{'op':'c','after':{'id':1,'v':" + value + "}," + POSTGRES + "}";
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            decimal   | connect.Decimal               | 'EtaH'                     | 123.4567
            string    | connect.Decimal               | '/w=='                     | -0.0001
            decimal   | connect.Decimal               | '1234'                     | -265.8824
            decimal   | connect.Decimal               | 1.5                        | 1.5
            decimal   | dbz.data.VariableScaleDecimal | {'scale':3,'value':'fQ=='} | 0.125
            decimal   |                               | '1234'                     | 1234
            double    |                               | 'NAN'                      | NaN
            double    |                               | 'POSITIVE_INFINITY'        | Infinity
            double    |                               | 'NEGATIVE_INFINITY'        | -Infinity
            double    |                               | '-Infinity'                | -Infinity
            date      | dbz.time.Date                 | 18460                      | 2020-07-17
            date      | connect.Date                  | -1                         | 1969-12-31
            date      | dbz.time.IsoDate              | '2020-01-02Z'              | 2020-01-02
            string    | dbz.time.IsoDate              | '2020-01-02Z'              | 2020-01-02
            string    | dbz.time.Date                 | 3000000                    | +10183-09-21
            timestamp | dbz.time.Date                 | 1                          | 1970-01-02T00:00:00Z
            timestamp | dbz.time.Timestamp            | 7                          | 1970-01-01T00:00:00.007Z
            timestamp | connect.Timestamp             | -7                         | 1969-12-31T23:59:59.993Z
            timestamp | dbz.time.MicroTimestamp       | 1595008822123456           | 2020-07-17T18:00:22.123456Z
            string    | dbz.time.MicroTimestamp       | 1595008822123456           | 2020-07-17T18:00:22.123456Z
            long      | dbz.time.MicroTimestamp       | 1595008822123456           | 1595008822123456
            timestamp | dbz.time.NanoTimestamp        | -1500                      | 1969-12-31T23:59:59.999998Z
            timestamp | dbz.time.NanoTimestamp        | -4852116231933722724       | 9999-12-31T23:59:59.999999Z
            timestamp | dbz.time.NanoTimestamp        | -6795364578871345152       | 0001-01-01T00:00:00Z
            timestamp | dbz.time.IsoTimestamp         | '2020-01-02T03:04:05.12Z'  | 2020-01-02T03:04:05.120Z
            timestamp | dbz.time.ZonedTimestamp       | '2020-01-02T03:04:05+01:00'| 2020-01-02T02:04:05Z
            string    | dbz.time.Time                 | 11045120                   | 03:04:05.12
            string    | connect.Time                  | 86400000                   | 24:00:00
            string    | dbz.time.MicroTime            | 0                          | 00:00:00
            string    | dbz.time.MicroTime            | -500000                    | -00:00:00.5
            string    | dbz.time.MicroTime            | -3020399000000             | -838:59:59
            string    | dbz.time.MicroTime            | 360010000000               | 100:00:10
            string    | dbz.time.NanoTime             | 1000000100                 | 00:00:01.0000001
            string    | dbz.time.IsoTime              | '03:04:05.12Z'             | 03:04:05.12
            string    | dbz.time.ZonedTime            | '03:04:05Z'                | 03:04:05Z
            long      | dbz.time.Year                 | 2021                       | 2021
            long      | dbz.time.MicroDuration        | 2802600000000              | 2802600000000
            string    | dbz.time.Interval             | 'P1Y2M3DT4H5M6.78S'        | P1Y2M3DT4H5M6.78S
            string    | dbz.data.Bits                 | 'BQ=='                     | 0000000101
            string    | dbz.data.Bits                 | 'AQI='                     | 1000000001
            string    | dbz.data.Bits                 | ''                         | 0000000000
            long      | dbz.data.Bits                 | 'AQI='                     | 513
            json      | dbz.data.Json                 | '[1, 2]'                   | [1,2]
            json      | dbz.data.Json                 | '12'                       | 12
            json      | dbz.data.Enum                 | '[none'                    | '[none'
            string    | dbz.data.EnumSet              | 'a,b'                      | a,b
            string    | dbz.data.Xml                  | '<a/>'                     | <a/>
            string    | dbz.data.Ltree                | 'a.b'                      | a.b
            string    | dbz.data.Uuid                 | '123e4567-e89b-12d3-a456-426614174000' | 123e4567-e89b-12d3-a456-426614174000
            """)
    void aValueIsReadByItsLogicalType(String type, String logical, String value, String expected) {
        String size = "dbz.data.Bits".equals(logical) ? "'length':'10'" : "'scale':'4'";
        assertThat(table(type).read(withSchema("'name':'" + logical + "','parameters':{" + size + "}", "c", value)))
                .isEqualTo("put 1 " + expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            date             | Date           | -2147472692                | -2147472691
            date             | Date           | -622191234                 | -625821272
            date             | IsoDate        | '-5877611-06-21Z'          | '-5877611-06-22Z'
            date             | IsoDate        | '+292278994-08-16Z'        | '+292269055-12-02Z'
            timestamp        | Timestamp      | 9223372036825200           | -9223372036832400
            timestamp        | Timestamp      | 9223372036825200000        | -9223372036832400000
            timestamp(micros)| MicroTimestamp | 9223372036825200000        | -9223372036832400000
            timestamp(nanos) | NanoTimestamp  | -29575808000               | 22375808000
            timestamp        | IsoTimestamp   | '+294247-01-10T04:00:25.2Z'| '-290308-12-21T19:59:27.6Z'
            timestamp        | ZonedTimestamp | 'infinity'                 | '-infinity'
            """)
    void infinityIsTheBoundOfTimeWithASchemaOrWithout(String type, String logical, String positive, String negative) {
        String field = "'name':'dbz.time." + logical + "'";
        Decoding table = new Decoding("columns: {id: long, v: " + type + "}, key: id, timezone: Asia/Tokyo");
        String last = "put 1 9999-12-31" + (type.equals("date") ? "" : "T23:59:59.999999Z");
        String first = "put 1 0001-01-01" + (type.equals("date") ? "" : "T00:00:00Z");
        assertThat(table.read(withSchema(field, "c", positive))).isEqualTo(last).isEqualTo(table.read(bare(positive)));
        assertThat(table.read(withSchema(field, "c", negative)))
                .isEqualTo(first)
                .isEqualTo(table.read(bare(negative)));
        assertThat(table("string").read(withSchema(field, "c", negative))).isEqualTo("put 1 -infinity");
    }

    @Test
    void aTimeColumnOfInfinityDatesNoChange() {
        Decoding table = new Decoding("columns: {id: long, v: timestamp}, key: id, time: v");
        assertThat(((TableChange.Upsert) table.change(null, bare("'infinity'"))).time())
                .isEmpty();
        assertThat(((TableChange.Delete)
                                table.change(null, "{'op':'d','before':{'id':1,'v':'infinity'}," + POSTGRES + "}"))
                        .time())
                .hasValue(5000);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            MicroTimestamp | 1577934245000000          | 2020-01-02T08:04:05Z
            IsoTimestamp   | '2020-01-02T03:04:05Z'    | 2020-01-02T08:04:05Z
            ZonedTimestamp | '2020-01-02T03:04:05Z'    | 2020-01-02T03:04:05Z
            Timestamp      | 253402300799000           | 9999-12-31T23:59:59.999999Z
            """)
    void onlyATimestampWithNoZoneIsInTheTables(String logical, String value, String expected) {
        assertThat(new Decoding("columns: {id: long, v: timestamp}, key: id, timezone: America/New_York")
                        .read(withSchema("'name':'dbz.time." + logical + "'", "c", value)))
                .isEqualTo("put 1 " + expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            json | 'type':'array','items':{'name':'dbz.time.Date'} | [18263,null,-622191234] | ['2020-01-02',null,'infinity']
            json | 'type':'array','items':{'name':'dbz.time.MicroTimestamp'} | [1577934245000000] | ['2020-01-02T03:04:05']
            json | 'type':'array','items':{'name':'dbz.time.IsoTime'} | ['03:04:05Z'] | ['03:04:05']
            json | 'type':'array','items':{'name':'connect.Decimal','parameters':{'scale':'2'}} | ['AJY=','/zg='] | [1.50,-2.00]
            json | 'type':'array','items':{'name':'dbz.data.VariableScaleDecimal'} | [{'scale':3,'value':'fQ=='}] | [0.125]
            json | 'type':'array','items':{'name':'dbz.data.Json'} | ['[1, 2]','null','1 2'] | [[1,2],null,'1 2']
            json | 'type':'array','items':{'type':'float'},'name':'dbz.data.FloatVector' | [0.10,2] | [0.10,2]
            json | 'type':'map','values':{'type':'string'} | {'a':'1','b':null} | {'a':'1','b':null}
            json | 'fields':[{'field':'vector','type':'map','values':{}}] | {'dimensions':9,'vector':[[1,0.5],[7,2]]} | {'dimensions':9,'vector':{'1':0.5,'7':2}}
            json | 'fields':[{'field':'wkb','type':'bytes'}] | {'wkb':'AQE=','srid':null} | {'wkb':'AQE=','srid':null}
            {type: double, path: v.x} | 'fields':[{'field':'x'}] | {'x':1.5} | 1.5
            {type: date, path: v.on} | 'fields':[{'field':'on','name':'dbz.time.IsoDate'}] | {'on':'2020-01-02Z'} | 2020-01-02
            {type: decimal, path: v.eur} | 'type':'map','values':{'name':'connect.Decimal','parameters':{'scale':'2'}} | {'eur':'AJY='} | 1.50
            """)
    void logicalTypesAreReadInsideArraysStructsAndMaps(String type, String field, String value, String expected) {
        assertThat(table(type).read(withSchema(field, "c", value))).isEqualTo("put 1 " + expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            decimal   | 'type':'string'            | 'NAN'      | declare the column as double
            decimal   | 'type':'double'            | 'Infinity' | nulls: ['Infinity']
            long      | 'type':'bytes'             | '1234'     | declare the column as string
            date      | 'name':'dbz.time.Year'     | 2021       | declare the column as long
            date      | 'name':'dbz.time.Date'     | 3000000    | declare the column as string
            timestamp | 'name':'dbz.time.Time'     | 1000       | column v
            json      | 'type':'map','values':{}   | [[1]]      | is not the map
            """)
    void whatItsColumnCannotHoldIsRefused(String type, String field, String value, String fix) {
        assertThat(table(type).read(withSchema(field, "c", value)))
                .startsWith("stop")
                .contains(fix);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'__debezium_unavailable_value'",
                "'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=='",
                "'5f5f646562657a69756d5f756e617661696c61626c655f76616c7565'",
                "['__debezium_unavailable_value']",
                "['X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==']",
                "['b68a35a7-17ad-35b3-af2a-ae46edb4545a']",
                "[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101]",
                "{'__debezium_unavailable_value': '__debezium_unavailable_value'}",
                "'{\\'__debezium_unavailable_value\\':\\'__debezium_unavailable_value\\'}'"
            })
    void anUnavailableValueIsMarkedInAColumnOfAnyType(String placeholder) {
        for (String type : "string long double decimal boolean timestamp date json".split(" ", -1)) {
            assertThat(table(type).read(bare(placeholder))).isEqualTo("put 1 unchanged");
        }
        assertThat(table("json").read(withSchema("'type':'array','items':{'name':'dbz.time.Date'}", "u", placeholder)))
                .isEqualTo("put 1 unchanged");
        if (!placeholder.startsWith("[")) {
            assertThat(table("{type: string, path: v.a}").read(bare(placeholder)))
                    .isEqualTo("put 1 unchanged");
        }
    }

    @Test
    void aNullThatMayBeAnUnchangedArrayIsRefused() {
        String doubles = "'type':'array','items':{'type':'double'}";
        assertThat(table("json").read(withSchema(doubles, "u", "null"))).contains("stop", "REPLICA IDENTITY FULL");
        assertThat(table("json").read(withSchema(doubles, "c", "null"))).isEqualTo("put 1 null");
        assertThat(table("json").read(withSchema(doubles, "u", "null").replace("'op'", "'before':{'id':1},'op'")))
                .isEqualTo("put 1 null");
        assertThat(table("json").read(withSchema("'type':'array','items':{'type':'int32'}", "u", "null")))
                .isEqualTo("put 1 null");
    }

    @Test
    void withNoSchemaDigitsAreADecimalOnlyOnceTheyCannotBeBase64() {
        Decoding table = table("decimal");
        assertThat(table.read(bare("'EtaH'"))).contains("stop", "decimal.handling.mode=string");
        assertThat(table.read(bare("'1234'"))).contains("stop", "decimals: string");
        assertThat(table.read("{'op':'c','after':{'id':1,'v':'1234'}}")).isEqualTo("put 1 1234");
        assertThat(table.read(bare("'12.5'"))).isEqualTo("put 1 12.5");
        assertThat(table.read(bare("'1234'"))).isEqualTo("put 1 1234");
        assertThat(new Decoding("columns: {id: long, v: decimal}, key: id, decimals: string").read(bare("'1234'")))
                .isEqualTo("put 1 1234");
        assertThat(new Decoding("columns: {id: long, v: decimal, w: decimal}, key: id").read(bare("'1234','w':'0.5'")))
                .isEqualTo("put 1 1234 0.5");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            timestamp         | 1577934245123    | put 1 2020-01-02T03:04:05.123Z
            timestamp         | -315619200000    | put 1 1960-01-01T00:00:00Z
            timestamp         | 253402300799000  | put 1 9999-12-31T23:59:59Z
            timestamp         | 1577934245123456 | timestamp(micros)
            timestamp         | 157766400000000  | timestamp(micros)
            timestamp         | -31536000000000  | timestamp(micros)
            timestamp         | 18263            | or date
            timestamp(micros) | 157766400000000  | put 1 1975-01-01T00:00:00Z
            timestamp(millis) | 18263            | put 1 1970-01-01T00:00:18.263Z
            date              | '2020-01-02Z'    | put 1 2020-01-02
            """)
    void withNoSchemaANumberIsMillisecondsOnlyWhereItCanBeNothingElse(String type, String value, String expected) {
        assertThat(table(type).read(bare(value))).contains(expected);
    }

    @Test
    void withNoSchemaANumberMayOrMayNotBeInTheTablesZone() {
        assertThat(new Decoding("columns: {id: long, v: timestamp}, key: id, timezone: Asia/Tokyo")
                        .read(bare("1577934245123")))
                .contains("stop", "Asia/Tokyo", "with their schema");
    }
}
