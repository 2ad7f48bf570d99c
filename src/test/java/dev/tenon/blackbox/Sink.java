package dev.tenon.blackbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.tenon.testkit.Await;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToIntFunction;

/** Stands at {@code K_SINK}, and keeps the events that it accepts. */
public final class Sink implements AutoCloseable {
    /** A binary-mode CloudEvent as it came; header names are in lower case. */
    public record Received(Map<String, String> headers, String body) {
        public String attribute(String name) {
            return requireNonNull(headers.get("ce-" + name), () -> "no ce-" + name + " among " + headers);
        }

        public String type() {
            return attribute("type");
        }

        public String id() {
            return attribute("id");
        }

        public JsonNode data() {
            return Json.parse(body);
        }
    }

    private static final int BACKLOG = 1024;

    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Map<String, List<Received>> bySource = new HashMap<>();
    private final AtomicInteger refusals = new AtomicInteger();
    private volatile ToIntFunction<Received> answer = event -> 202;

    private Sink(HttpServer server) {
        this.server = server;
    }

    public static Sink start() {
        try {
            Sink sink =
                    new Sink(HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), BACKLOG));
            sink.server.createContext("/", sink::receive);
            sink.server.setExecutor(sink.threads);
            sink.server.start();
            return sink;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/";
    }

    /** The status to answer with from now on; at first 202. */
    public void answer(int status) {
        answer(event -> status);
    }

    public void answer(ToIntFunction<Received> statusOf) {
        answer = statusOf;
    }

    /** How many requests got an answer other than 2xx. */
    public int refusals() {
        return refusals.get();
    }

    /** Removes and returns what a pipeline has sent since the last call. */
    public synchronized List<Received> take(String pipeline) {
        return Objects.requireNonNullElse(bySource.remove("/tenon/" + pipeline), List.of());
    }

    /** As {@link #take}, once at least so many have come. */
    public List<Received> await(String pipeline, int count) {
        List<Received> taken = new ArrayList<>();
        Await.until(count + " events of " + pipeline + " reach the sink", () -> {
            taken.addAll(take(pipeline));
            return taken.size() >= count;
        });
        return taken;
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void receive(HttpExchange exchange) throws IOException {
        try (exchange) {
            Map<String, String> headers = new TreeMap<>();
            exchange.getRequestHeaders()
                    .forEach((name, values) -> headers.put(name.toLowerCase(Locale.ROOT), String.join(",", values)));
            Received event =
                    new Received(headers, new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            int status = answer.applyAsInt(event);
            if (status / 100 == 2) {
                keep(event);
            } else {
                refusals.incrementAndGet();
            }
            exchange.sendResponseHeaders(status, -1);
        }
    }

    private synchronized void keep(Received event) {
        bySource.computeIfAbsent(event.attribute("source"), source -> new ArrayList<>())
                .add(event);
    }
}
