package dev.tenon.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class OutputTest {
    /** Consumers drop repeats by it, across versions too. */
    @Test
    void theIdIsTheDigestInFullAndTheTimeWithoutLeadingZeros() {
        assertThat(id(0xabcL, OptionalLong.empty())).isEqualTo("0000000000000abc");
        assertThat(id(-1, OptionalLong.of(0))).isEqualTo("ffffffffffffffff-0");
        assertThat(id(1, OptionalLong.of(0x10))).isEqualTo("0000000000000001-10");
        assertThat(id(1, OptionalLong.of(0x5f0e_1234_5678_9L))).isEqualTo("0000000000000001-5f0e123456789");
        assertThat(id(1, OptionalLong.of(-2))).isEqualTo("0000000000000001-fffffffffffffffe");
    }

    private static String id(long digest, OptionalLong time) {
        return new Output(Output.Kind.RESULT, digest, time, new byte[0]).id();
    }
}
