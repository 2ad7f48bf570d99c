package dev.tenon.formats.cloudevents;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EventReadingTest {
    private static final String HEAD = "{\"specversion\":\"1.0\",\"id\":\"é1\",\"source\":\"/s\",\"type\":\"t\"";

    @ParameterizedTest
    @ValueSource(
            strings = {"{\"a\": 12345678901234567890.10, \"b\":[1e400, \"}ü\"]}", "[]", "1.10", "\"a\\\"b\"", "true"})
    void dataIsCutOutAsItWasSent(String data) {
        assertThat(dataOf(HEAD + ",\"data\": " + data + " ,\"x\":1}")).isEqualTo(data);
        assertThat(dataOf("\ufeff" + HEAD + ",\"data\":" + data + "}")).isEqualTo(data);
    }

    @Test
    void dataMayBeBase64OrTextOrMissing() {
        assertThat(dataOf(HEAD + ",\"data_base64\":\"eyJhIjoxfQ==\"}")).isEqualTo("{\"a\":1}");
        assertThat(dataOf(HEAD + ",\"data\":\"{\\\"a\\\":1}\",\"datacontenttype\":\"text/plain\"}"))
                .isEqualTo("{\"a\":1}");
        assertThat(dataOf(HEAD + ",\"data\":null}")).isEmpty();
    }

    @Test
    void extensionsAreAttributes() {
        Event event = read(HEAD + ",\"Lsn\":9007199254740993,\"on\":true,\"none\":null}", false)
                .get(0);

        assertThat(event.attributes())
                .containsEntry("lsn", "9007199254740993")
                .containsEntry("on", "true")
                .doesNotContainKey("none");
    }

    @Test
    void whatIsNoCloudEventIsToldWhy() {
        Map.of(
                        "",
                        "must be a JSON object",
                        HEAD,
                        "not valid JSON at line 1",
                        HEAD + "} {}",
                        "more follows",
                        HEAD.replace("1.0", "0.3") + "}",
                        "specversion is \"0.3\"",
                        HEAD.replace("\"t\"", "\"\"") + "}",
                        "type is missing",
                        HEAD + ",\"data_base64\":\"*\"}",
                        "Base64",
                        HEAD + ",\"data\":1,\"data_base64\":\"\"}",
                        "given twice",
                        HEAD + ",\"data\":" + "[".repeat(50_000),
                        "TENON_MAX_JSON_DEPTH")
                .forEach((body, reason) -> assertThatThrownBy(() -> read(body, false))
                        .isInstanceOf(BadEvent.class)
                        .hasMessageContaining(reason));
    }

    @Test
    void aBatchNamesItsBadEvent() {
        assertThat(read("[]", true)).isEmpty();
        assertThat(read("[" + HEAD + "}," + HEAD + "}]", true)).hasSize(2);
        assertThatThrownBy(() -> read("[" + HEAD + "},{}]", true)).hasMessageContaining("event 2 in the batch");
    }

    @ParameterizedTest
    @CsvSource({"a%20b,a b", "%e2%82%AC,€", "100%,100%", "5%25 of 1%,5%25 of 1%", "%ff,%ff", "a+b,a+b", "Ã©,é", "é,é"})
    void aHeaderIsDecodedOnlyIfItIsValidlyEncoded(String header, String value) {
        assertThat(HeaderValues.decode(HeaderValues.text(header))).isEqualTo(value);
    }

    @Test
    void anEventIsToldApartAndMatchedAsItWasSentAndOnlyAColumnIsDecoded() {
        Event event =
                BinaryMode.read(Map.of("ce-id", "a%2Fb", "ce-source", "/a%20b").entrySet(), new byte[0]);
        assertThat(event.column("id")).isEqualTo("a%2Fb");

        Event encoded = event.percentEncoded().tracedBy("trace");
        assertThat(List.of(encoded.id(), encoded.source(), encoded.column("id")))
                .containsExactly("a%2Fb", "/a%20b", "a/b");
    }

    @Test
    void anEncodedHeaderIsPrintableAscii() {
        String value = " a b\r\n€%\" ";

        assertThat(HeaderValues.encode(value)).isEqualTo("%20a b%0D%0A%E2%82%AC%25%22%20");
        assertThat(HeaderValues.decode(HeaderValues.encode(value))).isEqualTo(value);
    }

    private static List<Event> read(String body, boolean batch) {
        return StructuredMode.read(body.getBytes(UTF_8), batch);
    }

    private static String dataOf(String body) {
        return new String(read(body, false).get(0).data(), UTF_8);
    }

    @Test
    void aCompressedBodyIsRefusedAndNotTakenForABadRow() {
        Map<String, String> headers = Map.of(
                "ce-specversion", "1.0", "ce-id", "1", "ce-source", "/s", "ce-type", "t", "content-encoding", "gzip");
        assertThatThrownBy(() -> BinaryMode.check(headers::get))
                .isInstanceOf(BadEvent.class)
                .hasMessageContaining("send it uncompressed");
    }
}
