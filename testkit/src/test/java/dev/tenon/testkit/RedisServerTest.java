package dev.tenon.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.UncheckedIOException;
import org.junit.jupiter.api.Test;

class RedisServerTest {
    @Test
    void aRestartKeepsWhatTheAppendOnlyFileHolds() {
        try (RedisServer redis = RedisServer.start("--appendonly", "yes", "--appendfsync", "always")) {
            redis.cli("RPUSH", "names", "Zoë", "two words");
            redis.kill();
            assertThatThrownBy(() -> redis.cli("PING")).isInstanceOf(UncheckedIOException.class);
            redis.restart();
            assertThat(redis.cli("LRANGE", "names", "0", "-1")).isEqualTo("Zoë\ntwo words");
            assertThat(redis.cli("GET", "absent")).isEmpty();
            assertThat(redis.info("tcp_port")).isEqualTo(String.valueOf(redis.port()));
        }
    }

    @Test
    void aServerThatCannotStartFailsWithItsLog() {
        assertThatThrownBy(() -> RedisServer.start("--no-such-option", "1")).hasMessageContaining("no-such-option");
    }
}
