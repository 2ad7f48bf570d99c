package dev.tenon.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Child;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A process that takes orders as CloudEvents: Tenon, or the bare function. */
public final class Served implements AutoCloseable {
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private final int port;
    private final long startedNanos = System.nanoTime();
    private final Child child;

    /** Returns once it listens. */
    public Served(ProcessBuilder command, int port, Path log) throws IOException {
        this.port = port;
        child = Child.start(command.redirectErrorStream(true).redirectOutput(log.toFile()));
        // A native start takes about as long as one of the usual pauses.
        Await.until(
                "port " + port + " is open",
                Duration.ofMillis(1),
                () -> Scratch.isOpen(port) || !child.process().isAlive());
        if (!child.process().isAlive()) {
            throw new IllegalStateException(command.command() + " ended:\n" + Files.readString(log));
        }
    }

    public Usage costSoFar() throws IOException {
        return Usage.of(child.process().toHandle(), startedNanos);
    }

    /** In binary mode, as a broker sends it. */
    void post(Order order) throws IOException, InterruptedException {
        send(request("/")
                .headers("Content-Type", "application/json", "ce-specversion", "1.0", "ce-source", "/bench")
                .headers("ce-type", "orders", "ce-id", order.id())
                .POST(BodyPublishers.ofString(order.json())));
    }

    /** The orders with these numbers, as one batch. */
    void post(IntStream numbers) throws IOException, InterruptedException {
        String batch = numbers.mapToObj(Order::new)
                .map(order -> "{\"specversion\":\"1.0\",\"source\":\"/bench\",\"type\":\"orders\",\"id\":\""
                        + order.id() + "\",\"data\":" + order.json() + "}")
                .collect(Collectors.joining(",", "[", "]"));
        postBatch(batch);
    }

    void postBatch(String batch) throws IOException, InterruptedException {
        send(request("/")
                .header("Content-Type", "application/cloudevents-batch+json")
                .POST(BodyPublishers.ofString(batch)));
    }

    long bufferedRows() throws IOException, InterruptedException {
        return status(Workload.PIPELINE_NAME).requiredAt("/state/rows").asLong();
    }

    JsonNode status(String pipeline) throws IOException, InterruptedException {
        return new ObjectMapper().readTree(send(request("/pipelines/" + pipeline)));
    }

    ProcessHandle process() {
        return child.process().toHandle();
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .timeout(Await.LIMIT);
    }

    private static String send(HttpRequest.Builder request) throws IOException, InterruptedException {
        HttpResponse<String> reply = HTTP.send(request.build(), BodyHandlers.ofString());
        if (reply.statusCode() / 100 != 2) {
            throw new IllegalStateException("the reply was " + reply.statusCode() + ": " + reply.body());
        }
        return reply.body();
    }

    @Override
    public void close() {
        // With time to write a flight recording.
        child.terminate();
        child.close();
    }
}
