package dev.tenon.tools.knative;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.formats.cloudevents.BinaryMode;
import dev.tenon.formats.cloudevents.Event;
import dev.tenon.formats.cloudevents.StructuredMode;
import dev.tenon.tools.auth.OidcAuthenticator;
import dev.tenon.tools.cli.StopSignal;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Platform;
import dev.tenon.tools.wiring.Workers;
import java.io.IOException;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** A Broker's dead-letter sink, which prints each event that is posted to it. */
final class DeadLetterSink {
    static final String HEALTH = "/q/health";

    private static final int LARGEST_BYTES = 32 << 20;
    private static final int THREADS = 4;
    private static final long POLL_NANOS = 100_000_000;
    private static final JsonFactory JSON = new JsonFactory();

    private DeadLetterSink() {}

    /** Serves until the process is told to stop. */
    static void serve(InetSocketAddress address, Optional<OidcAuthenticator.Rule> rule, Terminal terminal)
            throws IOException {

        Optional<OidcAuthenticator> senders =
                rule.map(given -> new OidcAuthenticator(given, terminal, Platform.system(Workers::newVertx)));
        HttpServer server = HttpServer.create(address, 0);
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        server.setExecutor(threads);
        server.createContext("/", exchange -> answer(exchange, senders, terminal));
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

    private static void answer(HttpExchange exchange, Optional<OidcAuthenticator> senders, Terminal terminal)
            throws IOException {
        try (exchange) {
            if (!exchange.getRequestMethod().equals("POST")) {
                exchange.sendResponseHeaders(
                        exchange.getRequestURI().getPath().matches(HEALTH + "(/ready|/live)?") ? 200 : 405, -1);
                return;
            }
            if (senders.isPresent() && isUnauthorized(exchange, senders.get())) {
                exchange.getResponseHeaders().set("WWW-Authenticate", "Bearer");
                exchange.sendResponseHeaders(401, -1);
                return;
            }
            byte[] body = exchange.getRequestBody().readNBytes(LARGEST_BYTES + 1);
            if (body.length > LARGEST_BYTES) {
                exchange.sendResponseHeaders(413, -1);
                return;
            }
            try {
                for (Event event : events(exchange, body)) {
                    // A lost mark need not be kept, because a later one replaces it.
                    if (!event.isMark()) {
                        print(line(event), terminal);
                    }
                }
                exchange.sendResponseHeaders(202, -1);
            } catch (BadEvent bad) {
                byte[] reason = (bad.getMessage() + "\n").getBytes(UTF_8);
                exchange.sendResponseHeaders(400, reason.length);
                exchange.getResponseBody().write(reason);
            }
        }
    }

    /**
     * Whether to refuse the request. A token whose signature cannot be checked just now passes, because a Broker drops
     * an event that its dead-letter sink refuses.
     */
    private static boolean isUnauthorized(HttpExchange exchange, OidcAuthenticator senders) {
        return senders.check(exchange.getRequestHeaders().getFirst("Authorization"))
                .join()
                .filter(denial -> denial.status() == 401)
                .isPresent();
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

    /** Prints an event in structured mode, on one line. */
    private static String line(Event event) throws IOException {
        StringWriter line = new StringWriter();
        try (JsonGenerator json = JSON.createGenerator(line)) {
            json.writeStartObject();
            for (Map.Entry<String, String> attribute : new TreeMap<>(event.attributes()).entrySet()) {
                if (!attribute.getKey().matches("data(_base64)?")) {
                    json.writeStringField(attribute.getKey(), attribute.getValue());
                }
            }
            String text = new String(event.data(), UTF_8);
            if (Arrays.equals(text.getBytes(UTF_8), event.data()) && isObject(text)) {
                json.writeFieldName("data");
                // The JSON is copied as text so that numbers keep their digits. A line break can only lie between
                // tokens, so it is safe to replace.
                json.writeRawValue(text.replace('\n', ' ').replace('\r', ' '));
            } else if (event.data().length > 0) {
                json.writeBinaryField("data_base64", event.data());
            }
            json.writeEndObject();
        }
        return line.toString();
    }

    private static boolean isObject(String text) {
        try (JsonParser parser = JSON.createParser(text)) {
            return text.stripLeading().startsWith("{")
                    && parser.nextToken() != null
                    && parser.skipChildren().nextToken() == null;
        } catch (IOException notJson) {
            return false;
        }
    }
}
