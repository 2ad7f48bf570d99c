package dev.tenon.tools.knative;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What Knative's webhooks and controllers ask of manifests, beyond their schemas. */
final class Checklist {
    private static final String LABEL = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?";
    private static final String ISO_TENTHS = "PT(?=.)(\\d+H)?(\\d+M)?(\\d+(\\.\\d)?S)?";
    private static final String SCALING = "autoscaling.knative.dev/";

    private final List<JsonNode> all;

    private Checklist(List<JsonNode> all) {
        this.all = all;
    }

    static void check(List<JsonNode> resources) {
        assertThat(resources)
                .extracting(resource -> resource.get("kind") + name(resource))
                .doesNotHaveDuplicates();
        resources.forEach(new Checklist(resources)::resource);
    }

    private void resource(JsonNode resource) {
        assertThat(name(resource)).matches(LABEL).matches("[a-z].*");
        resource.at("/metadata/labels")
                .forEach(value -> assertThat(value.textValue()).matches(LABEL));
        assertThat(keys(resource.at("/metadata/annotations"))).noneMatch(key -> key.startsWith(SCALING));
        JsonNode spec = resource.path("spec");
        switch (resource.get("kind").asText()) {
            case "ConfigMap" -> assertThat(resource.toString().length()).isLessThan(256 * 1024);
            case "Service" -> service(resource);
            case "Deployment" -> deployment(resource);
            case "CronJob" -> cronJob(resource);
            case "Job" -> job(spec);
            case "Trigger" -> trigger(resource);
            case "PingSource" -> ping(spec);
            case "SinkBinding" -> binding(resource);
            default -> throw new AssertionError("no checks for " + resource.get("kind"));
        }
    }

    private void service(JsonNode service) {
        assertThat(service.at("/metadata/labels")
                        .path("networking.knative.dev/visibility")
                        .asText())
                .isEqualTo("cluster-local");
        JsonNode metadata = service.at("/spec/template/metadata");
        only(metadata, "labels annotations");
        scaling(metadata.get("annotations"));
        JsonNode pod = service.at("/spec/template/spec");
        only(
                pod,
                "containers volumes serviceAccountName imagePullSecrets enableServiceLinks automountServiceAccountToken timeoutSeconds responseStartTimeoutSeconds containerConcurrency");
        assertThat(pod.path("responseStartTimeoutSeconds").intValue())
                .isLessThanOrEqualTo(pod.path("timeoutSeconds").intValue());
        assertThat(pod.path("timeoutSeconds").intValue()).isBetween(90, 600);
        assertThat(pod.path("containerConcurrency").intValue()).isBetween(0, 1000);
        JsonNode container = pod(pod);
        for (String probe : List.of("readinessProbe", "livenessProbe")) {
            only(container.get(probe).get("httpGet"), "path");
        }
        if (!container.get("readinessProbe").has("periodSeconds")) {
            only(container.get("readinessProbe"), "httpGet");
        }
        if (container.at("/args/0").asText().equals("serve")) {
            isBound(service);
        }
    }

    private static void scaling(JsonNode annotations) {
        annotations.forEach(value -> assertThat(value.isTextual()).isTrue());
        assertThat(keys(annotations))
                .allMatch(key -> key.matches(SCALING + "(min-scale|max-scale|window|scale-down-delay)"));
        int most = annotations.get(SCALING + "max-scale").asInt();
        assertThat(annotations.get(SCALING + "min-scale").asInt()).isBetween(0, most == 0 ? Integer.MAX_VALUE : most);
        assertThat(Duration.parse("PT" + annotations.path(SCALING + "window").asText("60s")))
                .isBetween(Duration.ofSeconds(6), Duration.ofHours(1));
        assertThat(Duration.parse(
                        "PT" + annotations.path(SCALING + "scale-down-delay").asText("0s")))
                .isLessThanOrEqualTo(Duration.ofHours(1));
    }

    private void deployment(JsonNode deployment) {
        assertThat(deployment.at("/spec/selector/matchLabels"))
                .isEqualTo(deployment.at("/spec/template/metadata/labels"));
        JsonNode container = pod(deployment.at("/spec/template/spec"));
        assertThat(container.at("/readinessProbe/httpGet/port")).isEqualTo(container.at("/ports/0/containerPort"));
        assertThat(container.get("args")).extracting(JsonNode::asText).containsSequence("--host", "0.0.0.0");
        assertThat(container.get("env").findValuesAsText("name")).contains("TENON_AWAIT_SINK");
        isBound(deployment);
    }

    private void cronJob(JsonNode cronJob) {
        assertThat(name(cronJob)).hasSizeLessThanOrEqualTo(52);
        assertThat(cronJob.at("/spec/concurrencyPolicy").asText()).isEqualTo("Forbid");
        job(cronJob.at("/spec/jobTemplate/spec"));
    }

    private void job(JsonNode spec) {
        JsonNode pod = spec.at("/template/spec");
        assertThat(pod.get("restartPolicy").asText()).isEqualTo("Never");
        only(lockedDown(pod), "name image args env resources securityContext volumeMounts");
    }

    /** Returns its container. */
    private JsonNode pod(JsonNode pod) {
        JsonNode container = lockedDown(pod);
        assertThat(container.get("ports")).hasToString("[{\"containerPort\":8080}]");
        for (String probe : List.of("readinessProbe", "livenessProbe")) {
            only(container.get(probe), "httpGet initialDelaySeconds periodSeconds timeoutSeconds failureThreshold");
        }
        return container;
    }

    private JsonNode lockedDown(JsonNode pod) {
        assertThat(pod.get("automountServiceAccountToken").asText()).isEqualTo("false");
        assertThat(pod.get("containers")).hasSize(1);
        JsonNode container = pod.at("/containers/0");
        only(
                container,
                "name image args env ports resources securityContext readinessProbe livenessProbe volumeMounts");
        assertThat(container.get("name").asText()).isNotEqualTo("queue-proxy");
        assertThat(container.get("args"))
                .allMatch(word -> word.isTextual() && !word.asText().contains("$"));
        assertThat(container.at("/resources/limits/memory").asText()).matches("\\d+Mi");
        for (JsonNode variable : container.path("env")) {
            assertThat(variable.get("name").asText())
                    .doesNotMatch("PORT|K_(SERVICE|CONFIGURATION|REVISION|SINK|CE_OVERRIDES|CA_CERTS)");
            only(variable.path("valueFrom"), "secretKeyRef");
        }
        JsonNode security = container.get("securityContext");
        assertThat(security.get("runAsNonRoot").booleanValue()).isTrue();
        assertThat(security.get("readOnlyRootFilesystem").booleanValue()).isTrue();
        assertThat(security.get("allowPrivilegeEscalation").asText()).isEqualTo("false");
        assertThat(security.at("/capabilities/drop/0").asText()).isEqualTo("ALL");
        assertThat(security.at("/seccompProfile/type").asText()).isEqualTo("RuntimeDefault");
        volumes(pod.path("volumes"), container.path("volumeMounts"));
        return container;
    }

    private void volumes(JsonNode volumes, JsonNode mounts) {
        List<String> names = new ArrayList<>();
        for (JsonNode volume : volumes) {
            // A claim needs two of Serving's features, which docs/delta.md names.
            only(volume, "name configMap secret projected emptyDir persistentVolumeClaim");
            names.add(volume.get("name").asText());
            if (volume.has("configMap")) {
                exists("ConfigMap", volume.at("/configMap/name").asText());
                assertThat(volume.findValuesAsText("path")).noneMatch(path -> path.matches("/.*|(.*/)?\\.\\..*"));
            }
        }
        assertThat(mounts.findValuesAsText("name")).containsExactlyInAnyOrderElementsOf(names);
        assertThat(mounts.findValuesAsText("mountPath"))
                .doesNotHaveDuplicates()
                .allMatch(path -> path.startsWith("/") && !path.matches("/|/dev|/dev/log"));
    }

    private void trigger(JsonNode trigger) {
        JsonNode spec = trigger.get("spec");
        assertThat(keys(spec))
                .containsExactlyInAnyOrder(
                        "broker", spec.has("filters") ? "filters" : "filter", "subscriber", "delivery");
        assertThat(trigger.at("/metadata/annotations")
                        .path("kafka.eventing.knative.dev/delivery.order")
                        .asText())
                .isIn("ordered", "unordered");
        if (spec.has("filters")) {
            assertThat(spec.get("filters")).isNotEmpty().allSatisfy(this::filter);
        } else {
            only(spec.get("filter"), "attributes");
            assertThat(keys(spec.at("/filter/attributes"))).contains("type");
            attributes(spec.at("/filter/attributes"));
        }
        destination(spec.get("subscriber"));
        // An alarm's subscriber is meant to fail.
        exists(
                "Service",
                spec.at(
                                spec.at("/subscriber/ref").isMissingNode()
                                        ? "/delivery/deadLetterSink/ref/name"
                                        : "/subscriber/ref/name")
                        .asText());
        JsonNode delivery = spec.get("delivery");
        assertThat(keys(delivery))
                .containsExactlyInAnyOrder("retry", "backoffPolicy", "backoffDelay", "timeout", "deadLetterSink");
        assertThat(delivery.get("retry").isInt() && delivery.get("retry").intValue() >= 0)
                .isTrue();
        assertThat(delivery.get("backoffPolicy").asText()).isIn("linear", "exponential");
        assertThat(delivery.get("backoffDelay").asText()).matches(ISO_TENTHS);
        assertThat(delivery.get("timeout").asText()).matches(ISO_TENTHS).isNotEqualTo("PT0S");
        destination(delivery.get("deadLetterSink"));
    }

    /** An entry has one dialect, and an {@code exact} one attribute. */
    private void filter(JsonNode filter) {
        assertThat(keys(filter)).hasSize(1).isSubsetOf("any", "all", "exact");
        if (filter.has("exact")) {
            assertThat(filter.get("exact")).hasSize(1);
            attributes(filter.get("exact"));
        } else {
            assertThat(filter.elements().next()).isNotEmpty().allSatisfy(this::filter);
        }
    }

    private void attributes(JsonNode attributes) {
        assertThat(keys(attributes)).allMatch(key -> key.matches("[a-z][a-z0-9]*"));
        assertThat(attributes)
                .allMatch(value -> value.isTextual() && !value.asText().isEmpty());
    }

    private void ping(JsonNode spec) {
        only(spec, "schedule sink");
        assertThat(spec.get("schedule").asText()).matches("((\\*|0|\\*/[1-9]\\d?) ){4,5}\\*");
        destination(spec.get("sink"));
        exists("Service", spec.at("/sink/ref/name").asText());
    }

    private void binding(JsonNode binding) {
        only(binding.get("spec"), "subject sink");
        JsonNode subject = binding.at("/spec/subject");
        assertThat(subject.path("namespace")).isEqualTo(binding.at("/metadata/namespace"));
        if (subject.has("selector")) {
            only(subject, "apiVersion kind selector namespace");
            assertThat(all)
                    .anyMatch(other ->
                            other.at("/spec/jobTemplate/metadata/labels").equals(subject.at("/selector/matchLabels")));
        } else {
            only(subject, "apiVersion kind name namespace");
            exists(subject.get("kind").asText(), subject.get("name").asText());
        }
        destination(binding.at("/spec/sink"));
    }

    private static void destination(JsonNode destination) {
        only(destination, "ref uri audience");
        if (destination.has("ref")) {
            assertThat(keys(destination.get("ref"))).containsExactlyInAnyOrder("apiVersion", "kind", "name");
        } else {
            assertThat(URI.create(destination.get("uri").asText()).isAbsolute()).isTrue();
        }
    }

    private void isBound(JsonNode workload) {
        assertThat(all)
                .anyMatch(other -> other.at("/spec/subject/name").asText().equals(name(workload))
                        && other.at("/spec/subject/apiVersion").equals(workload.get("apiVersion")));
    }

    private void exists(String kind, String name) {
        assertThat(all)
                .anyMatch(other ->
                        other.get("kind").asText().equals(kind) && name(other).equals(name));
    }

    private static void only(JsonNode mapping, String allowed) {
        assertThat(keys(mapping)).isSubsetOf(allowed.split(" "));
    }

    private static List<String> keys(JsonNode mapping) {
        return mapping.properties().stream().map(Map.Entry::getKey).toList();
    }

    static String name(JsonNode resource) {
        return resource.at("/metadata/name").asText();
    }
}
