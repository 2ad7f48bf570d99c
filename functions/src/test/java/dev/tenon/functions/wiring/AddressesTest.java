package dev.tenon.functions.wiring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.functions.cli.Failure;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AddressesTest {
    private static final Terminal QUIET = new Terminal(
            OutputStream.nullOutputStream(), new PrintStream(OutputStream.nullOutputStream()), Map.of(), false);

    @Test
    void aPortDoesNotLookOpenWhileItIsTried() {
        int port = Scratch.port();
        CompletableFuture<Long> connections = CompletableFuture.supplyAsync(
                () -> IntStream.range(0, 5000).filter(unused -> isOpen(port)).count());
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

    private static boolean isOpen(int port) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException refused) {
            return false;
        }
    }
}
