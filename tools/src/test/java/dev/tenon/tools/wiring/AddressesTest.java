package dev.tenon.tools.wiring;

import static dev.tenon.tools.cli.Terminals.QUIET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.testkit.Scratch;
import dev.tenon.tools.cli.Failure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AddressesTest {

    @Test
    void aPortDoesNotLookOpenWhileItIsTried() {
        int port = Scratch.port();
        CompletableFuture<Long> connections = CompletableFuture.supplyAsync(() ->
                IntStream.range(0, 5000).filter(unused -> Scratch.isOpen(port)).count());
        do {
            assertThat(freePort(port)).isEqualTo(port);
        } while (!connections.isDone());
        assertThat(connections.join()).isZero();
    }

    @Test
    void aPortOnWhichAnotherListensIsRefused() throws IOException {
        try (ServerSocket other = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThatThrownBy(() -> freePort(other.getLocalPort()))
                    .isInstanceOf(Failure.class)
                    .hasMessageContaining("cannot listen on 127.0.0.1, port " + other.getLocalPort());
        }
    }

    @Test
    void portZeroBecomesAFreeOne() {
        assertThat(freePort(0)).isPositive();
    }

    private static int freePort(int wanted) {
        return Addresses.free(null, String.valueOf(wanted), QUIET).getPort();
    }
}
