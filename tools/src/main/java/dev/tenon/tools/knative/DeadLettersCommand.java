package dev.tenon.tools.knative;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.formats.cloudevents.BinaryMode;
import dev.tenon.formats.cloudevents.Event;
import dev.tenon.formats.cloudevents.StructuredMode;
import dev.tenon.tools.auth.OidcAuthenticator;
import dev.tenon.tools.auth.OidcOptions;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.StopSignal;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.operate.StoredDeadLetters;
import dev.tenon.tools.wiring.Addresses;
import dev.tenon.tools.wiring.NamedPipeline;
import dev.tenon.tools.wiring.Platform;
import dev.tenon.tools.wiring.RedisOption;
import dev.tenon.tools.wiring.Workers;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The {@code tenon dead-letters} command. With a pipeline it lists, resends or drops the stored dead letters, and
 * without one it serves as a Broker's dead-letter sink.
 */
@RegisterForReflection
@Command(
        header = "Lists what a pipeline has set aside, sends it again or drops it.",
        description = {
            "Dead letters are the results that the sink will never take, and the late and rejected rows that have no sink.",
            "With no PIPELINE it is a dead-letter sink for a Broker, which needs no state: it prints each event that is posted to it, in structured mode, so that it can be posted again as it is."
        },
        footer = {
            "  tenon dead-letters paid-orders.yaml",
            "  tenon dead-letters paid-orders.yaml --resend",
            "  tenon dead-letters --port 9000 > dead.jsonl"
        })
public final class DeadLettersCommand implements Subcommand {
    static final String HEALTH = "/q/health";

    private static final int LARGEST_BYTES = 32 << 20;
    private static final int THREADS = 4;
    private static final long POLL_NANOS = 100_000_000;

    @Parameters(arity = "0..1", paramLabel = "PIPELINE", description = "The pipeline file, or the pipeline's name.")
    @Nullable
    String target;

    @Option(names = "--resend", description = "Puts them back in the outbox, under their ids.")
    boolean resend;

    @Option(names = "--clear", description = "Drops them for good.")
    boolean clear;

    @Mixin
    RedisOption redis = new RedisOption();

    @Mixin
    OidcOptions oidc = new OidcOptions();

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
        if (target == null && (resend || clear)) {
            throw Failure.wrongCall("--resend and --clear need a PIPELINE, whose state has the dead letters");
        } else if (target == null) {
            printPostedEvents(terminal);
            return;
        } else if (resend && clear) {
            throw Failure.wrongCall("give either --resend or --clear");
        } else if (port != null || host != null || oidc.rule().isPresent()) {
            throw Failure.wrongCall(
                    "--port, --host and --oidc-audience are for a dead-letter sink, which takes no PIPELINE");
        }
        NamedPipeline named = NamedPipeline.of(target, terminal);
        StoredDeadLetters stored =
                new StoredDeadLetters(named, redis.stored(terminal, named.name(), Path.of(target)), terminal);
        if (resend) {
            stored.resend();
        } else if (clear) {
            stored.clear();
        } else {
            stored.list();
        }
    }

    private void printPostedEvents(Terminal terminal) throws IOException {
        InetSocketAddress address = Addresses.free(host, port, terminal);
        Optional<OidcAuthenticator> senders =
                oidc.rule().map(rule -> new OidcAuthenticator(rule, terminal, Platform.system(Workers::newVertx)));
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
            if (senders.isPresent() && isStranger(exchange, senders.get())) {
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
                        print(EventLine.of(event), terminal);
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
    private static boolean isStranger(HttpExchange exchange, OidcAuthenticator senders) {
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
}
