package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One {@code tenon serve} on a free port: {@code Replica.start(Command.tenon("serve", file).env("K_SINK",
 * sink.url())).awaitReady()}. A request that gets no answer throws {@link UncheckedIOException}.
 */
public final class Replica implements AutoCloseable {
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private final Command command;
    private final int port;
    private Running process;
    private @Nullable String token;

    private Replica(Command command, int port) {
        this.command = command;
        this.port = port;
        this.process = command.start();
    }

    /** Adds {@code --port} and starts it without waiting, so that several can start at once. */
    public static Replica start(Command serve) {
        int port = Scratch.port();
        return new Replica(serve.with("--port", port), port);
    }

    /** For a command that is told its port in some other way. */
    public static Replica start(Command serve, int port) {
        return new Replica(serve, port);
    }

    public Replica awaitReady() {
        Await.until("serve is ready on port " + port, () -> isReady() || !process.isAlive());
        assertThat(process.isAlive())
                .withFailMessage(() -> "serve ended:\n" + process.err())
                .isTrue();
        return this;
    }

    /** Has every request from now on bear this token. */
    public Replica bearing(String secret) {
        token = secret;
        return this;
    }

    public int port() {
        return port;
    }

    /** For its output so far, and for SIGTERM. */
    public Running process() {
        return process;
    }

    /** Posts in binary mode. */
    public Reply post(Event event) {
        return post("/", event.binaryHeaders(), event.data());
    }

    /** In binary mode, with no Content-Length. */
    public Reply postChunked(Event event) {
        HttpRequest.Builder request =
                request("/").POST(BodyPublishers.fromPublisher(BodyPublishers.ofString(event.data())));
        event.binaryHeaders().forEach(request::header);
        return send(request);
    }

    public Reply postStructured(Event event) {
        return post(
                "/",
                Map.of("Content-Type", "application/cloudevents+json; charset=utf-8"),
                event.structured().toString());
    }

    public Reply postBatch(List<Event> events) {
        String array =
                events.stream().map(event -> event.structured().toString()).collect(Collectors.joining(",", "[", "]"));
        return post("/", Map.of("Content-Type", "application/cloudevents-batch+json"), array);
    }

    public Reply tick() {
        return post(Event.tick());
    }

    public Reply post(String path, Map<String, String> headers, String body) {
        HttpRequest.Builder request = request(path).POST(BodyPublishers.ofString(body));
        headers.forEach(request::header);
        return send(request);
    }

    public Reply get(String path) {
        return send(request(path));
    }

    public JsonNode status(String pipeline) {
        return get("/pipelines/" + pipeline).expectStatus(200).json();
    }

    /** Ends it as a crash would, with SIGKILL. */
    public void kill() {
        process.close();
    }

    /** Kills it if it still runs, starts it again on the same port, and waits until it is ready. */
    public void restart() {
        kill();
        process = command.start();
        awaitReady();
    }

    @Override
    public void close() {
        kill();
    }

    private boolean isReady() {
        try {
            return get("/q/health/ready").isSuccess();
        } catch (UncheckedIOException notListeningYet) {
            return false;
        }
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .timeout(Await.LIMIT);
    }

    private Reply send(HttpRequest.Builder request) {
        if (token != null) {
            request.header("Authorization", "Bearer " + token);
        }
        try {
            HttpResponse<String> response = HTTP.send(request.build(), BodyHandlers.ofString());
            return new Reply(response.statusCode(), response.body(), response.headers());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
