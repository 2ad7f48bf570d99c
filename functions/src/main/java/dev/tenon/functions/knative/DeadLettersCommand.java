package dev.tenon.functions.knative;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.tenon.functions.cli.StopSignal;
import dev.tenon.functions.cli.Subcommand;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.functions.event.BadEvent;
import dev.tenon.functions.event.BinaryMode;
import dev.tenon.functions.event.Event;
import dev.tenon.functions.event.StructuredMode;
import dev.tenon.functions.wiring.Addresses;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code tenon dead-letters}. */
@RegisterForReflection
@Command(
        header = "Prints each event that is posted to it: a dead-letter sink that needs no state.",
        description = "Each line is a CloudEvent in structured mode, which can be posted again as it is.",
        footer = "  tenon dead-letters --port 9000 > dead.jsonl")
public final class DeadLettersCommand implements Subcommand {
    static final String HEALTH = "/q/health";

    private static final int LARGEST_BYTES = 32 << 20;
    private static final int THREADS = 4;
    private static final long POLL_NANOS = 100_000_000;

    @Option(names = "--port", paramLabel = "N", description = "The port. Default: PORT, or 8080.")
    @Nullable
    String port;

    @Option(
            names = "--host",
            paramLabel = "ADDRESS",
            description = "The address to listen on. Default: 127.0.0.1, or 0.0.0.0 under Knative.")
    @Nullable
    String host;

    @Override
    public void run(Terminal terminal) throws IOException {
        InetSocketAddress address = Addresses.free(host, port, terminal);
        HttpServer server = HttpServer.create(address, 0);
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        server.setExecutor(threads);
        server.createContext("/", exchange -> answer(exchange, terminal));
        try (StopSignal signal = StopSignal.watch()) {
            server.start();
            terminal.say("printing the events that are posted to port " + address.getPort());
            while (!signal.isReceived()) {
                LockSupport.parkNanos(POLL_NANOS);
            }
        } finally {
            server.stop(1);
            threads.shutdownNow();
        }
    }

    private static void answer(HttpExchange exchange, Terminal terminal) throws IOException {
        try (exchange) {
            if (!exchange.getRequestMethod().equals("POST")) {
                exchange.sendResponseHeaders(
                        exchange.getRequestURI().getPath().matches(HEALTH + "(/ready|/live)?") ? 200 : 405, -1);
                return;
            }
            byte[] body = exchange.getRequestBody().readNBytes(LARGEST_BYTES + 1);
            if (body.length > LARGEST_BYTES) {
                exchange.sendResponseHeaders(413, -1);
                return;
            }
            try {
                for (Event event : events(exchange, body)) {
                    print(EventLine.of(event), terminal);
                }
                exchange.sendResponseHeaders(202, -1);
            } catch (BadEvent bad) {
                byte[] reason = (bad.getMessage() + "\n").getBytes(UTF_8);
                exchange.sendResponseHeaders(400, reason.length);
                exchange.getResponseBody().write(reason);
            }
        }
    }

    private static synchronized void print(String line, Terminal terminal) {
        terminal.print(line + "\n");
    }

    private static List<Event> events(HttpExchange exchange, byte[] body) {
        String type = String.valueOf(exchange.getRequestHeaders().getFirst("Content-Type"))
                .toLowerCase(Locale.ROOT);
        if (type.startsWith("application/cloudevents")) {
            return StructuredMode.read(body, type.startsWith("application/cloudevents-batch"));
        }
        BinaryMode.check(exchange.getRequestHeaders()::getFirst);
        List<Map.Entry<String, String>> headers = exchange.getRequestHeaders().entrySet().stream()
                .map(header -> Map.entry(header.getKey(), header.getValue().get(0)))
                .toList();
        return List.of(BinaryMode.read(headers, body));
    }
}
