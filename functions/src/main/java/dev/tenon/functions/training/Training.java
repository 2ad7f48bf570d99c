package dev.tenon.functions.training;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.connectors.kafka.ClientWarmUp;
import dev.tenon.functions.Commands;
import dev.tenon.tools.cli.Terminal;
import io.quarkus.runtime.Quarkus;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * Goes once through what a start usually does, so that {@code make-archive} learns which classes to archive. It writes
 * to the working folder, and talks only to loopback ports that it opens itself.
 */
public final class Training {
    static final String LOOPBACK = "127.0.0.1";

    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final Duration PAUSE = Duration.ofMillis(50);
    private static final String PIPELINE = """
            name: training
            sources:
              orders:
                columns: {id: string, customer: long, amount: decimal, ts: timestamp}
                time: ts
                watermark: 5s
                from: {cloudevents: {type: order}}
              payments:
                columns: {id: string, ts: timestamp}
                time: ts
                watermark: 5s
                from: {cloudevents: {type: payment}}
            tables:
              customers:
                columns: {id: long, tier: string}
                key: [id]
                from: {file: {path: customers.jsonl}}
            query: |
              SELECT o.id, o.amount * 2 AS twice, p.ts, COALESCE(c.tier, 'none') AS tier
              FROM orders o
              LEFT JOIN payments p ON p.id = o.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE
              LEFT JOIN customers FOR SYSTEM_TIME AS OF o.ts AS c ON c.id = o.customer
              WHERE o.amount > 0
            to: {cloudevents: {type: result}}
            """;
    private static final String RUN = "run p.yaml --input orders=orders.csv --input payments=payments.jsonl";

    private Training() {}

    /** Trains the server, or else the other commands. */
    public static void run(boolean serves) throws IOException {
        Files.writeString(Path.of("p.yaml"), PIPELINE);
        Files.writeString(Path.of("orders.csv"), "id,customer,amount,ts\na,1,1.50,2020-01-01T10:00:00Z\n");
        Files.writeString(Path.of("payments.jsonl"), row("b", 10) + "\n");
        Files.writeString(Path.of("customers.jsonl"), """
                {"op":"r","after":{"id":1,"tier":"gold"},"source":{"ts_ms":0,"lsn":1,"snapshot":"last"}}
                """);
        if (serves) {
            serve();
        } else {
            succeed("--help", Map.of());
            succeed("explain p.yaml", Map.of());
            succeed(RUN, Map.of());
            try (StubServer kafka = new StubServer("")) {
                ClientWarmUp.run(kafka.address());
            }
        }
        // The run fails on these replies, but by then the client has connected, called a script and read each type.
        try (StubServer redis = new StubServer("*4\r\n$6\r\nserver\r\n+redis\r\n$5\r\nproto\r\n:2\r\n")) {
            execute(RUN + " --redis " + redis.url("redis"), Map.of());
        }
    }

    private static void serve() throws IOException {
        int port;
        try (ServerSocket free = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        try (StubServer sink = new StubServer("HTTP/1.1 204 No Content\r\n\r\n")) {
            CompletableFuture<Void> calls =
                    CompletableFuture.runAsync(() -> call(port)).whenComplete((done, thrown) -> Quarkus.asyncExit());
            succeed("serve p.yaml --port " + port, Map.of("K_SINK", sink.url("http")));
            calls.join();
        }
    }

    private static void call(int port) {
        send(port, "GET /q/health/ready", "", "");
        send(port, "POST /", binary("order", "1"), row("a", 10));
        send(port, "POST /", binary("payment", "2"), row("a", 10));
        send(port, "POST /", "Content-Type: application/cloudevents+json\r\n", """
                {"specversion":"1.0","type":"order","source":"/training","id":"3","data":%s}
                """.formatted(row("b", 12)));
        send(port, "POST /", binary("payment", "4"), row("b", 12));
        send(port, "POST /", binary("dev.tenon.tick", "5"), "{}");
        send(port, "GET /pipelines/training", "", "");
    }

    private static String row(String id, int hour) {
        return "{\"id\":\"%s\",\"customer\":1,\"amount\":1.50,\"ts\":\"2020-01-01T%s:00:00Z\"}".formatted(id, hour);
    }

    private static String binary(String type, String id) {
        return "Content-Type: application/json\r\nce-specversion: 1.0\r\nce-source: /training\r\n"
                + "ce-time: 2020-01-01T10:00:00Z\r\nce-type: %s\r\nce-id: %s\r\n".formatted(type, id);
    }

    /** Sends a request once the server listens, over a plain socket to keep an HTTP client out of the archive. */
    private static void send(int port, String line, String headers, String body) {
        String request = "%s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\nContent-Length: %s\r\n%s\r\n%s"
                .formatted(line, LOOPBACK, body.length(), headers, body);
        for (long tries = TIMEOUT.dividedBy(PAUSE); tries > 0; tries--) {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                socket.setSoTimeout((int) TIMEOUT.toMillis());
                socket.getOutputStream().write(request.getBytes(UTF_8));
                String reply = new String(socket.getInputStream().readAllBytes(), UTF_8);
                if (!reply.startsWith("HTTP/1.1 2")) {
                    throw new IllegalStateException(line + " gave " + reply);
                }
                return;
            } catch (ConnectException notListeningYet) {
                LockSupport.parkNanos(PAUSE.toNanos());
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
        throw new IllegalStateException("the server did not start");
    }

    private static void succeed(String command, Map<String, String> environment) {
        if (execute(command, environment) != 0) {
            throw new IllegalStateException("tenon " + command + " failed");
        }
    }

    private static int execute(String command, Map<String, String> environment) {
        Terminal quiet = new Terminal(
                OutputStream.nullOutputStream(), Terminal.system().err(), environment, /* interactive= */ false);
        return Commands.execute(quiet, command.split(" ", -1));
    }
}
