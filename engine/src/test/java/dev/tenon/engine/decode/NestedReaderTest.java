package dev.tenon.engine.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.value.Type;
import dev.tenon.core.value.WrittenType;
import dev.tenon.engine.encode.OutputRow;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NestedReaderTest {
    private interface Decoding {
        Object[] by(RowDecoder decoder) throws BadRow;
    }

    private static String outcome(String written, Decoding decoding) {
        Type type = WrittenType.parse(written).type();
        try {
            Object value = decoding.by(new RowDecoder(Schema.of(List.of(Column.of("v", type)))))[0];
            return value == null ? "NULL" : OutputRow.print(type, value).replace('"', '\'');
        } catch (BadRow refusal) {
            return refusal.reason().replace('"', '\'');
        }
    }

    private static String ofJson(String type, String value) {
        byte[] record = ("{'v':" + value + "}").replace('\'', '"').getBytes(UTF_8);
        return outcome(type, decoder -> decoder.decode(JsonRecord.of(record), FeedDecoder.NO_ATTRIBUTES));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            array<long> | [1, '2', null, 3.0] | [1,2,null,3]
            array<long> | [] | []
            array<long> | null | NULL
            array<decimal> | [1.50, '2'] | [1.50,2]
            array<string> | [1.50, {'a': 1}, true] | ['1.50','{\\'a\\':1}','true']
            array<json> | [1.50, {'a': 1}, 'x', null] | [1.50,{'a':1},'x',null]
            array<array<date>> | [['2024-03-01'], null, []] | [['2024-03-01'],null,[]]
            map<string, timestamp> | {'b': 1709287200000, 'a': null} | {'a':null,'b':'2024-03-01T10:00:00Z'}
            struct<unit_price: double, n: long> | {'other': [1], 'unitPrice': 2} | {'unit_price':2.0,'n':null}
            struct<id: long> | {'ID': 'bad', 'id': 1} | {'id':1}
            array<struct<qty: long>> | [{'qty': 1}, {'qty': 'x'}] | column v[1].qty: 'x' is not a long; correct the value, or declare the column as string
            map<string, array<boolean>> | {'k': [true, 'z']} | column v['k'][1]: 'z' is not a boolean; correct the value, or declare the column as string
            array<long> | {'a': 1} | column v: '{'a':1}' is not an array<long>; correct the value, or declare the column as json
            array<long> | 5 | column v: '5' is not an array<long>; correct the value, or declare the column as json
            array<struct<a: long>> | [[1]] | column v[0]: '[1]' is not a struct<a: long>; correct the value, or declare the column as json
            """)
    void eachPartFollowsTheRulesOfAColumnInJsonAndInACell(String type, String value, String expected) {
        assertThat(ofJson(type, value)).isEqualTo(expected);
        assertThat(outcome(
                        type,
                        decoder -> decoder.decode(List.of(value.replace('\'', '"')), new int[] {0}, Notation.UNKNOWN)))
                .isEqualTo(expected);
    }

    @Test
    void aStringMayHoldTheJsonOfTheValue() {
        assertThat(ofJson("array<long>", "'[1, 2]'")).isEqualTo("[1,2]");
        assertThat(ofJson("array<long>", "'[1, 2'")).startsWith("column v: '[1, 2' is not valid JSON");
    }

    @Test
    void aFieldIsMisspeltOnlyIfNoObjectHasItAndOneHasASimilarField() throws BadRow {
        Type type =
                WrittenType.parse("array<struct<prise: long, note: string>>").type();
        RowDecoder decoder = new RowDecoder(Schema.of(List.of(Column.of("v", type))));
        FoundColumns found = new FoundColumns(decoder);

        decoder.decode(
                JsonRecord.of("{\"v\":[{\"price\":1,\"note\":null}]}".getBytes(UTF_8)), FeedDecoder.NO_ATTRIBUTES);
        assertThat(found.absence().orElseThrow())
                .startsWith("no record has the field prise in the column v\n  did you mean price?");

        decoder.decode(JsonRecord.of("{\"v\":[{\"prise\":null}]}".getBytes(UTF_8)), FeedDecoder.NO_ATTRIBUTES);
        assertThat(found.absence()).isEmpty();
    }

    @Test
    void anObjectWithNoDeclaredFieldIsRefusedIfItHasASimilarOne() {
        assertThat(ofJson("array<struct<prise: long>>", "[{'price':1}]"))
                .startsWith("column v[0]: the object has none of the declared fields, but has price");
        assertThat(ofJson("struct<name: long>", "{'date':1}")).isEqualTo("{'name':null}");
        assertThat(ofJson("struct<prise: long>", "{'prise':null,'price':1}")).isEqualTo("{'prise':null}");
    }

    @Test
    void theLogHasNeitherTheKeyNorTheValueOfABadEntry() {
        assertThat(RedactedReasons.withoutValues("column v['ada@example.com'][1].n: \"secret\" is not a long; fix it"))
                .isEqualTo("column v[...][1].n: its value is not a long; fix it");
    }
}
