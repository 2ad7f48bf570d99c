package dev.tenon.functions.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.Clock;
import dev.tenon.functions.event.HeaderValues;
import dev.tenon.functions.wiring.Http;
import dev.tenon.functions.wiring.Platform;
import java.net.MalformedURLException;
import java.net.URI;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Posts single binary-mode events to {@code K_SINK}, over connections that all pipelines share. */
final class EventPoster {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    private final Http http;
    private final Clock clock;
    private final URI address;
    private final Map<String, String> commonHeaders = new HashMap<>();

    EventPoster(Platform platform, SinkBinding binding) {
        address = binding.address();
        try {
            // An address that the client cannot read, such as one with a bad port, is refused at the start.
            var unused = address.toURL();
        } catch (MalformedURLException malformed) {
            throw SinkBinding.notAnAddress();
        }
        http = platform.http(binding.certificates());
        clock = platform.clock();
        commonHeaders.put("content-type", "application/json");
        commonHeaders.put("ce-specversion", "1.0");
        binding.extensions().forEach((name, value) -> commonHeaders.put("ce-" + name, HeaderValues.encode(value)));
        String credentials = address.getUserInfo();
        if (credentials != null) {
            commonHeaders.put(
                    "authorization", "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)));
        }
    }

    Clock clock() {
        return clock;
    }

    /** Runs a task on the one thread on which {@link #post} completes. */
    void execute(Runnable task) {
        http.execute(task);
    }

    /** Gives the reply, or fails, within two timeouts: one for a connection, one for the exchange. */
    CompletableFuture<Http.Reply> post(Map<String, String> attributeHeaders, byte[] data) {
        Map<String, String> headers = new HashMap<>(commonHeaders);
        headers.putAll(attributeHeaders);
        return http.send(new Http.Request("POST", address, headers, data, TIMEOUT));
    }
}
