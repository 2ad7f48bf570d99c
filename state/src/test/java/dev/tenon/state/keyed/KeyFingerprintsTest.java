package dev.tenon.state.keyed;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeyFingerprintsTest {
    /** Those that differ by a bit at the edge of a quarter, where a carry would reach the next. */
    private static final char[] EDGES = {1, 2, 0x7FFF, 0x8000, 0x8001, 0xFFFE, 0xFFFF};

    @Test
    void theNextRowWithAFingerprintIsTheOneThatAPlainSearchFinds() {
        for (int seed = 0; seed < 300; seed++) {
            Random random = new Random(seed);
            char[] plain = new char[1 + random.nextInt(130)];
            KeyFingerprints fingerprints = new KeyFingerprints();
            fingerprints.ensureCapacity(plain.length);
            for (int notes = 0; notes < plain.length; notes++) {
                int ordinal = random.nextInt(plain.length);
                plain[ordinal] = EDGES[random.nextInt(EDGES.length)];
                fingerprints.note(ordinal, plain[ordinal], 0);
            }
            for (char fingerprint : EDGES) {
                int from = random.nextInt(plain.length + 1);
                int to = from + random.nextInt(plain.length - from + 1);
                int first = IntStream.range(from, to)
                        .filter(ordinal -> plain[ordinal] == fingerprint)
                        .findFirst()
                        .orElse(-1);

                assertThat(fingerprints.next(fingerprint, from, to))
                        .as("seed %d", seed)
                        .isEqualTo(first);
                assertThat(first < 0 || fingerprints.mayHave(fingerprint))
                        .as("seed %d", seed)
                        .isTrue();
            }
        }
    }
}
