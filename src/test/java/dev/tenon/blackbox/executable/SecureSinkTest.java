package dev.tenon.blackbox.executable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpsServer;
import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Event;
import dev.tenon.blackbox.NativeOnly;
import dev.tenon.blackbox.Replica;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Certificate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An {@code https} sink, whose certificate no public authority has signed. */
@NativeOnly
class SecureSinkTest {
    private final Queue<String> bodies = new ConcurrentLinkedQueue<>();
    private HttpsServer sink;
    private Command serve;

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        sink = Certificate.shared().server();
        sink.createContext("/", exchange -> {
            try (exchange) {
                bodies.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
                exchange.sendResponseHeaders(202, -1);
            }
        });
        sink.start();
        Path file = Files.writeString(folder.resolve("p.yaml"), """
                name: secure
                sources:
                  orders: {columns: {id: long}, from: {cloudevents: {type: order}}}
                query: SELECT id FROM orders
                to: {cloudevents: {type: copied}}
                """);
        serve = Command.tenon("serve", file, "--ephemeral")
                .env("K_SINK", "https://127.0.0.1:" + sink.getAddress().getPort() + "/");
    }

    @AfterEach
    void stop() {
        sink.stop(0);
    }

    @Test
    void getsTheResultsIfItsAuthorityIsNamed() throws IOException {
        serve.env("K_CA_CERTS", Files.readString(Certificate.shared().pem()));
        try (Replica replica = Replica.start(serve).awaitReady()) {
            replica.post(Event.of("order", "1", "{\"id\":7}")).expectSuccess();
            Await.until("the result arrives", () -> !bodies.isEmpty());
        }
        assertThat(bodies).containsExactly("{\"id\":7}");
    }

    @Test
    void getsNothingOtherwise() {
        try (Replica replica = Replica.start(serve).awaitReady()) {
            replica.post(Event.of("order", "1", "{\"id\":7}"));
            Await.until("the failure is reported", () -> replica.process().err().matches("(?s).*(SSL|certificate).*"));
        }
        assertThat(bodies).isEmpty();
    }
}
