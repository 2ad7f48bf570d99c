package dev.tenon.tools.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.formats.cloudevents.HeaderValues;
import dev.tenon.state.Clock;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Http;
import dev.tenon.tools.wiring.HttpFailures;
import dev.tenon.tools.wiring.MountedFiles;
import dev.tenon.tools.wiring.Platform;
import dev.tenon.tools.wiring.RenewingHttp;
import java.net.URI;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Posts single binary-mode events to one address, over connections that all pipelines share. */
public final class EventPoster {
    private static final String AUTHORIZATION = "authorization";
    private static final String NO_PLAIN_HTTP =
            "; a pod that has certificate authorities tries only TLS, so if the Broker has none, give tenon knative its http address with --broker-address";

    private final SinkBinding binding;
    private final AddressSearch addresses;
    private final Http http;
    private final Clock clock;
    private final Path token;
    private final Map<String, String> commonHeaders = new HashMap<>();

    EventPoster(Platform platform, SinkBinding binding) {
        this.binding = binding;
        addresses = new AddressSearch(binding.addresses());
        clock = platform.clock();
        token = platform.path(binding.tokenFile());
        http = binding.isSecure()
                ? new RenewingHttp(
                        platform,
                        () -> TrustedCertificates.of(
                                binding.certificates(), platform.path(TrustedCertificates.BUNDLES)))
                : platform.http(Optional.empty());
        commonHeaders.put("content-type", "application/json");
        commonHeaders.put("ce-specversion", "1.0");
        binding.extensions().forEach((name, value) -> commonHeaders.put("ce-" + name, headerValue(value)));
        String credentials = binding.addresses().get(0).getUserInfo();
        if (credentials != null) {
            commonHeaders.put(
                    AUTHORIZATION, "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)));
        }
    }

    /** Returns a poster of Tenon's own events to its input's Broker, or empty until the pod knows an address. */
    public static Optional<EventPoster> toBroker(Terminal terminal, Platform platform) {
        return SinkBinding.ofBroker(terminal, platform).map(binding -> new EventPoster(platform, binding));
    }

    /** Returns the address, or the first if there are several candidates. */
    public URI address() {
        return binding.addresses().get(0);
    }

    /** Why a post to the Broker failed, for a log. */
    public String whyFailed(Throwable thrown) {
        boolean guessesTls =
                binding.addresses().size() > 1 && address().getScheme().equals("https");
        return HttpFailures.describe(thrown) + (guessesTls ? NO_PLAIN_HTTP : "");
    }

    /** Gives the reply's status, or fails, within two timeouts: one for a connection, one for the exchange. */
    public CompletableFuture<Integer> post(Map<String, String> attributeHeaders, byte[] data) {
        Map<String, String> headers = new HashMap<>(commonHeaders);
        headers.putAll(attributeHeaders);
        try {
            MountedFiles.bearer(token).ifPresent(bearer -> headers.putIfAbsent(AUTHORIZATION, bearer));
        } catch (RuntimeException unreadable) {
            return CompletableFuture.failedFuture(unreadable);
        }
        return addresses.post(address -> http.send(new Http.Request("POST", address, headers, data, binding.timeout()))
                .thenApply(Http.Reply::status));
    }

    /** Encodes an attribute. Knative does not decode headers, so there only what a header cannot carry is encoded. */
    String headerValue(String attribute) {
        return binding.isKnative() ? HeaderValues.printable(attribute) : HeaderValues.encode(attribute);
    }

    /** What to do about a 401 or a 403. */
    public String loginAdvice() {
        if (binding.tokenFile().equals(SinkBinding.BROKER_TOKEN)) {
            return token.toFile().exists()
                    ? "check that the Broker's EventPolicy admits the pod's service account"
                    : "the pod has no token for the Broker: run tenon knative again with --namespace";
        } else if (!binding.isKnative()) {
            return "check the credentials in K_SINK, and what the sink allows";
        }
        return token.toFile().exists()
                ? "check that the SinkBinding is ready and renews " + binding.tokenFile()
                        + ", and that the sink's EventPolicy admits it"
                : "the pod has no " + binding.tokenFile() + ", which a SinkBinding mounts if its sink has an audience";
    }

    Clock clock() {
        return clock;
    }

    /** Runs a task on the one thread on which {@link #post} completes. */
    void execute(Runnable task) {
        http.execute(task);
    }
}
