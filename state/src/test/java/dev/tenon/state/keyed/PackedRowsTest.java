package dev.tenon.state.keyed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.operator.Digests;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PackedRowsTest {
    private final PackedRows rows = new PackedRows();

    @Test
    void aKeyNeverGetsTheRowOfAnotherWithItsDigest() {
        put(7, "key", "first");
        assertThat(get(7, "ke")).isNull();

        put(7, "key2", "second");
        assertThat(get(7, "key")).isNull();
        assertThat(get(7, "key2")).isEqualTo("second");
    }

    @Test
    void trimmingLeavesTheAskedWeightAndOnlyNewestValues() {
        for (String version : new String[] {"old", "new"}) {
            IntStream.range(1000, 3000).forEach(key -> put(Digests.combine(0, key), "k" + key, version + key));
        }
        assertThat(held()).isEqualTo(2000);

        long weight = rows.weight();
        rows.trim(weight / 4);
        assertThat(held()).isBetween(1499L, 1500L);
        assertThat(rows.weight()).isEqualTo(weight / 2000 * held());

        rows.trim(weight);
        assertThat(held()).isZero();
        assertThat(rows.weight()).isZero();
    }

    private long held() {
        return IntStream.range(1000, 3000)
                .filter(key -> {
                    String value = get(Digests.combine(0, key), "k" + key);
                    assertThat(value).isIn(null, "new" + key);
                    return value != null;
                })
                .count();
    }

    private void put(long digest, String key, String value) {
        rows.put(digest, key.getBytes(UTF_8), new ByteWriter(8).text(value).toArray());
    }

    private String get(long digest, String key) {
        ByteReader value = rows.get(digest, key.getBytes(UTF_8));
        return value == null ? null : value.text();
    }
}
