package dev.tenon.blackbox.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.tenon.blackbox.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** The three calls of a schema registry that Tenon makes, on loopback and behind a password. */
final class RegistryMock implements AutoCloseable {
    static final String PASSWORD = "hunter2";

    private final HttpServer server;
    private final Map<String, String> answers = new ConcurrentHashMap<>(Map.of("/subjects", "[]"));
    private final AtomicInteger failures = new AtomicInteger();

    RegistryMock() throws IOException {
        String login = "Basic " + Base64.getEncoder().encodeToString(("app:" + PASSWORD).getBytes(UTF_8));
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            String answer = answers.get(exchange.getRequestURI().getPath());
            int status = answer == null ? 404 : 200;
            if (!login.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
                status = 401;
            } else if (failures.getAndDecrement() > 0) {
                status = 503;
            }
            byte[] body = (status == 200 ? answer : "{\"error_code\":" + status + "03}").getBytes(UTF_8);
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
    }

    String url() {
        return "http://app:" + PASSWORD + "@127.0.0.1:" + server.getAddress().getPort();
    }

    /** Also as version 1 of the subject {@code sID}. Single quotes become double. */
    void register(int id, String type, String schema, int... references) {
        var answer = Json.object().put("schemaType", type).put("schema", schema.replace('\'', '"'));
        for (int reference : references) {
            answer.withArray("references")
                    .addObject()
                    .put("subject", "s" + reference)
                    .put("version", 1);
        }
        answers.put("/schemas/ids/" + id, answer.toString());
        answers.put("/subjects/s" + id + "/versions/1", answer.toString());
    }

    void failNext(int requests) {
        failures.set(requests);
    }

    /** The wire format. */
    static byte[] framed(int id, byte[] payload) {
        return ByteBuffer.allocate(5 + payload.length)
                .put((byte) 0)
                .putInt(id)
                .put(payload)
                .array();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
