package dev.tenon.connectors.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.engine.decode.BadRow;
import java.io.IOException;
import java.util.SplittableRandom;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;

class AvroJsonTest {
    private static final Schema SCHEMA = new Schema.Parser().parse("""
            {"type": "record", "name": "R", "fields": [{"name": "v", "type": [
              "null", "string", "R", {"type": "array", "items": "R"}, {"type": "map", "values": "R"},
              {"type": "enum", "name": "E", "symbols": ["A"]}, {"type": "int", "logicalType": "date"},
              {"type": "long", "logicalType": "timestamp-micros"}, {"type": "bytes", "logicalType": "decimal", "scale": 2}]}]}
            """);

    @Test
    void anyBytesGiveJsonOrARejection() throws IOException {
        long seed = Long.getLong("seed", 1);
        SplittableRandom random = new SplittableRandom(seed);
        AvroJson avro = new AvroJson(SCHEMA);
        ObjectMapper json = new ObjectMapper();
        int read = 0;
        for (int round = 0; round < Integer.getInteger("rounds", 20_000); round++) {
            byte[] record = new byte[random.nextInt(1, 12)];
            for (int i = 0; i < record.length; i++) {
                record[i] = (byte) (random.nextInt(4) == 0 ? random.nextInt(256) : 2 * random.nextInt(9));
            }
            try {
                assertThat(json.readTree(avro.toJson(record, 0)).has("v"))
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
