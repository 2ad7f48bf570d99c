package dev.tenon.tools.auth;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Http;
import dev.tenon.tools.wiring.MountedFiles;
import dev.tenon.tools.wiring.Platform;
import dev.tenon.tools.wiring.RenewingHttp;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Asks the Kubernetes API server, by OpenID discovery, for the keys that sign its service accounts' tokens. */
final class ApiServer {
    private static final String DISCOVERY = "/.well-known/openid-configuration";
    private static final String OWN_KEYS = "/openid/v1/jwks";
    /** The timeout is long because the first TLS handshake of a JVM that is short of CPU takes seconds. */
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final String address;
    private final Platform platform;
    private final ObjectMapper json;
    private final Http http;

    ApiServer(Terminal terminal, Platform platform, ObjectMapper json) {
        this.platform = platform;
        this.json = json;
        address = "https://"
                + terminal.variable("KUBERNETES_SERVICE_HOST")
                        .map(host -> host.contains(":") ? "[" + host + "]" : host)
                        .flatMap(host ->
                                terminal.variable("KUBERNETES_SERVICE_PORT").map(port -> host + ":" + port))
                        .orElse("kubernetes.default.svc");
        http = new RenewingHttp(
                platform, () -> MountedFiles.text(platform.path(MountedFiles.SERVICE_ACCOUNT + "/ca.crt")));
    }

    String address() {
        return address;
    }

    CompletableFuture<KeySet> keys() {
        long askedMicros = platform.clock().nowMicros();
        return get(address + DISCOVERY).thenCompose(discovery -> {
            String issuer = discovery.path("issuer").asText();
            String named = discovery.path("jwks_uri").asText();
            // Clouds name an outside address, which a pod may not reach, and which must not see the pod's token.
            return get(named.startsWith(address + "/") ? named : address + OWN_KEYS)
                    .thenApply(published -> usable(KeySet.of(issuer, published, askedMicros)));
        });
    }

    private static KeySet usable(KeySet keys) {
        if (keys.issuer().isEmpty() || keys.keys().isEmpty()) {
            throw new IllegalStateException("it names no issuer, or no RSA or ECDSA key");
        }
        return keys;
    }

    private CompletableFuture<JsonNode> get(String resource) {
        return CompletableFuture.completedFuture(resource)
                .thenCompose(unused ->
                        http.send(new Http.Request("GET", URI.create(resource), credentials(), new byte[0], TIMEOUT)))
                .thenApply(this::read);
    }

    private Map<String, String> credentials() {
        return MountedFiles.bearer(platform.path(MountedFiles.SERVICE_ACCOUNT + "/token"))
                .map(bearer -> Map.of("authorization", bearer))
                .orElse(Map.of());
    }

    private JsonNode read(Http.Reply reply) {
        if (reply.status() == 401 || reply.status() == 403) {
            throw new IllegalStateException(
                    "it answered %d; the pod needs a service account's token in %s, and that account the ClusterRole system:service-account-issuer-discovery"
                            .formatted(reply.status(), MountedFiles.SERVICE_ACCOUNT));
        } else if (reply.status() != 200) {
            throw new IllegalStateException("it answered " + reply.status());
        }
        try {
            return json.readTree(reply.body());
        } catch (IOException malformed) {
            throw new IllegalStateException("its answer is not JSON");
        }
    }
}
