package dev.tenon.functions.training;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.tools.wiring.Workers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** Listens on a free loopback port and answers whatever it reads with one fixed reply. */
final class StubServer implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final byte[] reply;

    StubServer(String reply) throws IOException {
        this.reply = reply.getBytes(UTF_8);
        Workers.start("stub", this::accept);
    }

    String url(String scheme) {
        return scheme + "://" + address();
    }

    String address() {
        return Training.LOOPBACK + ":" + listener.getLocalPort();
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                Workers.start("stub", () -> answer(client));
            }
        } catch (IOException closed) {
            // The training is over.
        }
    }

    private void answer(Socket client) {
        try (client) {
            byte[] request = new byte[1 << 16];
            while (client.getInputStream().read(request) > 0) {
                client.getOutputStream().write(reply);
            }
        } catch (IOException gone) {
            // The client has hung up.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
