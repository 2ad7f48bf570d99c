package dev.tenon.tools.learning;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.testkit.Await;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.jspecify.annotations.Nullable;

/** Listens on loopback, and sends text to whoever has connected. */
final class Netcat implements AutoCloseable {
    private final ServerSocket server;
    private @Nullable Socket client;

    Netcat(int port) throws IOException {
        server = new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
        server.setSoTimeout((int) Await.LIMIT.toMillis());
    }

    int port() {
        return server.getLocalPort();
    }

    void send(String text) {
        try {
            if (client == null) {
                client = server.accept();
            }
            client.getOutputStream().write(text.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void disconnect() throws IOException {
        if (client != null) {
            client.close();
            client = null;
        }
    }

    @Override
    public void close() throws IOException {
        disconnect();
        server.close();
    }
}
