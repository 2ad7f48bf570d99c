package dev.tenon.tools.sink;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.core.value.Durations;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.MountedFiles;
import dev.tenon.tools.wiring.Platform;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Where events go, as Knative's SinkBinding says in the environment.
 * @param addresses one, or for a Broker that is known by its name alone, each that it may have
 * @param extensions attributes to add to every event
 * @param certificates PEM text of the authorities to trust, in place of the JDK's
 * @param tokenFile holds the OIDC token for this address, if it needs one
 */
record SinkBinding(
        List<URI> addresses,
        Map<String, String> extensions,
        Optional<String> certificates,
        String tokenFile,
        Duration timeout,
        boolean isKnative) {
    static final String BROKER_TOKEN = MountedFiles.BROKER + "/token";

    private static final String SINK_TOKEN = "/oidc/token";
    /** Knative's in-memory Broker answers only when all its subscribers have, some of which may have to start first. */
    private static final String DEFAULT_TIMEOUT = "30s";

    private static final Set<String> OWN_ATTRIBUTES =
            Set.of("id", "source", "type", "specversion", "datacontenttype", "time");

    /** Reads the binding from the environment, or returns empty if {@code K_SINK} is not set. */
    static Optional<SinkBinding> of(Terminal terminal) {
        return ofSink(terminal, terminal.variable("K_CE_OVERRIDES"));
    }

    private static Optional<SinkBinding> ofSink(Terminal terminal, Optional<String> overrides) {
        return terminal.variable("K_SINK")
                .map(sink -> List.of(address("K_SINK", sink)))
                .map(sink -> of(
                        terminal, sink, overrides.map(SinkBinding::extensions).orElse(Map.of()), SINK_TOKEN));
    }

    /** The Broker that events come from: {@code K_SINK}, unless {@code TENON_BROKER} names another. */
    static Optional<SinkBinding> ofBroker(Terminal terminal, Platform platform) {
        return terminal.variable("TENON_BROKER")
                .map(broker ->
                        of(terminal, brokerAddresses(broker.strip(), terminal, platform), Map.of(), BROKER_TOKEN))
                .or(() -> ofSink(terminal, Optional.empty()));
    }

    /** Returns a Broker's possible addresses, given an address, {@code NAMESPACE/NAME} or a name in this namespace. */
    private static List<URI> brokerAddresses(String broker, Terminal terminal, Platform platform) {
        if (broker.contains(":")) {
            return List.of(address("TENON_BROKER", broker));
        }
        String path = broker.contains("/")
                ? broker
                : MountedFiles.text(platform.path(MountedFiles.BROKER + "/namespace"))
                                .orElseThrow(
                                        () -> Failure.wrongCall(
                                                "TENON_BROKER has no namespace: set it to NAMESPACE/NAME, or to the Broker's address"))
                        + "/" + broker;
        // A pod that can check TLS uses nothing else. Otherwise whoever can make a handshake fail would see its token.
        boolean hasAuthority = terminal.variable("K_CA_CERTS").isPresent()
                || platform.path(TrustedCertificates.BUNDLES).toFile().exists();
        List<String> schemes = hasAuthority ? List.of("https://") : List.of("http://", "https://");
        // Only the cluster knows the Broker's class, so the ingress of each class is a candidate.
        return Stream.of("kafka-broker", "broker")
                .flatMap(ingress -> schemes.stream().map(scheme -> scheme + ingress))
                .map(start -> address("TENON_BROKER", start + "-ingress.knative-eventing.svc.cluster.local/" + path))
                .toList();
    }

    private static SinkBinding of(
            Terminal terminal, List<URI> addresses, Map<String, String> extensions, String tokenFile) {
        Duration timeout = Durations.parse(terminal.variable("TENON_SINK_TIMEOUT")
                        .orElse(DEFAULT_TIMEOUT)
                        .strip())
                .filter(length -> length.toMillis() >= 1)
                .orElseThrow(() -> Failure.wrongCall(
                        "TENON_SINK_TIMEOUT is not a duration of 1ms or more: write one such as 30s or 2m"));
        Optional<String> certificates = terminal.variable("K_CA_CERTS").map(SinkBinding::checkedCertificates);
        return new SinkBinding(addresses, extensions, certificates, tokenFile, timeout, terminal.isInPod());
    }

    boolean isSecure() {
        return addresses.stream().anyMatch(address -> "https".equalsIgnoreCase(address.getScheme()));
    }

    private static URI address(String variable, String text) {
        try {
            URI address = new URI(text.strip());
            // A host with an underscore, as Compose makes them, has an authority but no host.
            if (address.getRawAuthority() != null
                    && String.valueOf(address.getScheme()).matches("(?i)https?")) {
                // This refuses what the client could not read, such as a bad port.
                var unused = address.toURL();
                return address;
            }
        } catch (URISyntaxException | MalformedURLException malformed) {
            throw notAnAddress(variable);
        }
        throw notAnAddress(variable);
    }

    private static Failure notAnAddress(String variable) {
        return Failure.wrongCall(
                variable + " is not an HTTP address: set it to one such as http://localhost:9000/, or unset it");
    }

    private static Map<String, String> extensions(String overrides) {
        Map<String, String> extensions = new LinkedHashMap<>();
        try (JsonParser parser = new JsonFactory().createParser(overrides)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw badOverrides("is not a JSON object");
            }
            for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
                if (parser.nextToken() == JsonToken.START_OBJECT && key.equals("extensions")) {
                    readExtensions(parser, extensions);
                } else {
                    parser.skipChildren();
                }
            }
        } catch (IOException malformed) {
            throw badOverrides("is not valid JSON");
        }
        return extensions;
    }

    private static void readExtensions(JsonParser parser, Map<String, String> extensions) throws IOException {
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            String name = key.toLowerCase(Locale.ROOT);
            if (!name.matches("[a-z0-9]+") || OWN_ATTRIBUTES.contains(name)) {
                throw badOverrides("cannot set " + BadEvent.quote(key)
                        + ": an extension's name has letters and digits alone, and is not a standard attribute's");
            }
            JsonToken value = parser.nextToken();
            if (!value.isScalarValue() || value == JsonToken.VALUE_NULL) {
                throw badOverrides("gives " + name + " a value that is not a string");
            }
            extensions.put(name, parser.getText());
        }
    }

    private static Failure badOverrides(String problem) {
        return Failure.wrongCall(
                "K_CE_OVERRIDES " + problem + "\n  its form is: {\"extensions\": {\"team\": \"shop\"}}");
    }

    private static String checkedCertificates(String pem) {
        if (TrustedCertificates.read(pem).isEmpty()) {
            throw Failure.wrongCall(
                    "K_CA_CERTS holds no certificate: give the PEM text itself, from -----BEGIN CERTIFICATE-----, not a file's name");
        }
        return pem;
    }

    /** Leaves out the address, which may hold a password. */
    @Override
    public String toString() {
        return "K_SINK";
    }
}
