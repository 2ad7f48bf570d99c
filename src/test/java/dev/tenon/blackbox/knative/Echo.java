package dev.tenon.blackbox.knative;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Json;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Reply;
import dev.tenon.blackbox.Sink;
import io.cloudevents.CloudEvent;
import io.cloudevents.http.HttpMessageFactory;
import io.cloudevents.http.impl.HttpMessageWriter;
import io.cloudevents.jackson.JsonFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;

/** A served pipeline that the CloudEvents Java SDK writes to and reads from. */
final class Echo implements AutoCloseable {
    private final Sink sink = Sink.start();
    private final Replica replica;

    /** The pipeline's name is echo. */
    Echo(Path folder, String pipeline) throws IOException {
        Path file = Files.writeString(folder.resolve("echo.yaml"), pipeline);
        replica = Replica.start(Command.tenon("serve", file)
                        .env("K_SINK", sink.url())
                        .env("K_CE_OVERRIDES", "{\"extensions\": {\"team\": \"shop\"}}"))
                .awaitReady();
    }

    Reply send(CloudEvent event, boolean structured) {
        Map<String, String> headers = new HashMap<>();
        AtomicReference<byte[]> body = new AtomicReference<>();
        HttpMessageWriter writer = HttpMessageFactory.createWriter(headers::put, body::set);
        if (structured) {
            writer.writeStructured(event, new JsonFormat());
        } else {
            writer.writeBinary(event);
        }
        headers.keySet().removeIf("Content-Length"::equalsIgnoreCase);
        return replica.post("/", headers, body.get() == null ? "" : new String(body.get(), UTF_8));
    }

    /** All that the pipeline has posted since the last call. */
    List<CloudEvent> output() {
        replica.tick().expectSuccess();
        Map<String, CloudEvent> byId = new LinkedHashMap<>();
        for (Sink.Received sent : sink.take("echo")) {
            byId.put(
                    sent.id(),
                    HttpMessageFactory.createReader(sent.headers(), sent.body().getBytes(UTF_8))
                            .toEvent());
        }
        return List.copyOf(byId.values());
    }

    static JsonNode data(CloudEvent event) {
        return Json.parse(new String(event.getData().toBytes(), UTF_8));
    }

    @Override
    public void close() {
        replica.close();
        sink.close();
    }
}
