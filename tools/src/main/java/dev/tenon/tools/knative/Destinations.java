package dev.tenon.tools.knative;

import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Secrets;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Where Knative sends events: a resource in the same namespace, or an address. */
final class Destinations {
    private Destinations() {}

    static YamlMapping service(String name) {
        return YamlMapping.of("ref", reference("serving.knative.dev/v1", "Service", name));
    }

    static YamlMapping broker(String name) {
        return YamlMapping.of("ref", reference("eventing.knative.dev/v1", "Broker", name));
    }

    private static YamlMapping kafkaSink(String name) {
        return YamlMapping.of("ref", reference("eventing.knative.dev/v1alpha1", "KafkaSink", name));
    }

    static YamlMapping reference(String apiVersion, String kind, String name) {
        return YamlMapping.of("apiVersion", apiVersion).and("kind", kind).and("name", name);
    }

    static YamlMapping parse(String option, String text) {
        String[] parts = text.split(":", 2);
        return switch (parts.length == 2 ? parts[0].toLowerCase(Locale.ROOT) : "") {
            case "broker" -> broker(ResourceNames.resource(option, parts[1]));
            case "ksvc" -> service(ResourceNames.resource(option, parts[1]));
            case "kafkasink" -> kafkaSink(ResourceNames.resource(option, parts[1]));
            case "http", "https" -> address(option, text);
            default ->
                throw Failure.wrongCall(option + " must be broker:NAME, ksvc:NAME, kafkasink:NAME or an HTTP address");
        };
    }

    /** Whether an option's value names this Service, by reference or by its address in the cluster. */
    static boolean isService(String text, String service, @Nullable String namespace) {
        // Without --namespace, any namespace may turn out to be the pipeline's own.
        String domain = "(\\." + (namespace == null ? "[a-z0-9-]+" : namespace) + "(\\.svc(\\.[a-z0-9.-]*)?)?)?";
        return text.matches("(?i)ksvc:" + service + "|https?://" + service + domain + "(:\\d+)?([/?#].*)?");
    }

    static YamlMapping address(String option, String text) {
        if (!text.matches("(?i)https?://[^\\s/?#]+\\S*")) {
            throw Failure.wrongCall(option + " is not an HTTP address: give one such as http://audit.shop.svc/");
        }
        if (!Secrets.mask(text).equals(text)) {
            throw Failure.wrongCall(
                    option + " holds credentials, which the manifests would show: give an address without");
        }
        return YamlMapping.of("uri", text);
    }
}
