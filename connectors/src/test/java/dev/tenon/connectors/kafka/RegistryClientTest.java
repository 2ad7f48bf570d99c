package dev.tenon.connectors.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.JsonValues;
import dev.tenon.state.Clock;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A registry that does not have a schema yet. The test owns the clock. */
class RegistryClientTest implements Clock {
    private static final long SECOND = 1_000_000;

    private final AtomicLong now = new AtomicLong();
    private final AtomicLong hasSchemaFrom = new AtomicLong();
    private final AtomicInteger requests = new AtomicInteger();
    private HttpServer server;
    private RegistryClient registry;

    @BeforeEach
    void serve() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            boolean has = now.get() >= hasSchemaFrom.get();
            byte[] body = (has ? "{\"schema\":\"\\\"long\\\"\"}" : "{\"error_code\":40403}").getBytes(UTF_8);
            exchange.getResponseHeaders().add("Connection", "close");
            exchange.sendResponseHeaders(has ? 200 : 404, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        registry = new RegistryClient(
                new SchemaRegistry("http://127.0.0.1:" + server.getAddress().getPort()), this);
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void aSchemaThatComesLateIsWaitedForAndThenKept() {
        hasSchemaFrom.set(15 * SECOND);
        assertThat(read(7)).isEqualTo("21");

        requests.set(0);
        assertThat(read(7)).isEqualTo("21");
        assertThat(requests).hasValue(0);
    }

    @Test
    void oneThatDoesNotComeRejectsItsRecordsOnlyUntilItDoes() {
        hasSchemaFrom.set(60 * SECOND);
        assertThat(read(7)).contains("has no schema 7");
        assertThat(read(7)).contains("has no schema 7");
        assertThat(now).hasValue(15 * SECOND);

        assertThat(read(8)).contains("has no schema 8");
        assertThat(now).hasValueLessThan(16 * SECOND);

        now.set(60 * SECOND);
        assertThat(read(7)).isEqualTo("21");
    }

    private String read(int id) {
        try {
            return new String(JsonValues.print(registry.format(id, true).decode(new byte[] {42}, 0, false)), UTF_8);
        } catch (BadRow bad) {
            return bad.reason();
        }
    }

    @Override
    public long nowMicros() {
        return now.get();
    }

    @Override
    public void sleep(long micros) {
        now.addAndGet(micros);
    }
}
