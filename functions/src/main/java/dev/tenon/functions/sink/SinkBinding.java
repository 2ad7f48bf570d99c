package dev.tenon.functions.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.functions.cli.Failure;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.functions.event.BadEvent;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Where events go, as Knative's SinkBinding says in the environment.
 *
 * @param extensions attributes to add to every event
 * @param certificates PEM text of the authorities to trust, in place of the JDK's
 */
record SinkBinding(URI address, Map<String, String> extensions, Optional<String> certificates) {
    private static final Set<String> OWN_ATTRIBUTES =
            Set.of("id", "source", "type", "specversion", "datacontenttype", "time");

    /** Empty without {@code K_SINK}. */
    static Optional<SinkBinding> of(Terminal terminal) {
        return terminal.variable("K_SINK")
                .map(sink -> new SinkBinding(
                        address(sink.strip()),
                        terminal.variable("K_CE_OVERRIDES")
                                .map(SinkBinding::extensions)
                                .orElse(Map.of()),
                        terminal.variable("K_CA_CERTS").map(SinkBinding::checkedCertificates)));
    }

    private static URI address(String sink) {
        try {
            URI address = new URI(sink);
            // A host with an underscore, as Compose makes them, has an authority but no host.
            if (address.getRawAuthority() != null
                    && String.valueOf(address.getScheme()).matches("(?i)https?")) {
                return address;
            }
        } catch (URISyntaxException malformed) {
            throw notAnAddress();
        }
        throw notAnAddress();
    }

    static Failure notAnAddress() {
        return Failure.wrongCall(
                "K_SINK is not an HTTP address: set it to one such as http://localhost:9000/, or unset it");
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
        try {
            if (!CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(pem.getBytes(UTF_8)))
                    .isEmpty()) {
                return pem;
            }
        } catch (CertificateException malformed) {
            throw notCertificates();
        }
        throw notCertificates();
    }

    private static Failure notCertificates() {
        return Failure.wrongCall(
                "K_CA_CERTS holds no certificate: give the PEM text itself, from -----BEGIN CERTIFICATE-----, not a file's name");
    }

    /** Without the address, which may hold a password. */
    @Override
    public String toString() {
        return "K_SINK";
    }
}
