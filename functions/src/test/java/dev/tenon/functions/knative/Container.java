package dev.tenon.functions.knative;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What the kubelet makes of a pod's spec: files in a folder that stands for its root, arguments and variables. */
final class Container {
    private final Cluster cluster;
    private final JsonNode pod;
    private final JsonNode spec;
    private final Path root = Scratch.folder("pod");
    private final Optional<JsonNode> binding;

    Container(Cluster cluster, JsonNode pod, Optional<JsonNode> binding) {
        this.cluster = cluster;
        this.pod = pod;
        this.binding = binding;
        spec = pod.at("/containers/0");
        mount();
    }

    Path path(String absolute) {
        return Path.of(root + absolute);
    }

    List<String> arguments() {
        return Manifests.each(spec.get("args"))
                .map(word -> rooted(word.asText()))
                .toList();
    }

    Map<String, String> environment() {
        Map<String, String> variables = new HashMap<>();
        for (JsonNode variable : spec.path("env")) {
            JsonNode key = variable.at("/valueFrom/secretKeyRef");
            String name = variable.get("name").asText();
            if (variable.has("value")) {
                variables.put(name, rooted(variable.get("value").asText()));
            } else if (key.path("name").asText().equals("tenon-redis")) {
                variables.put(name, "redis://tenon-redis:6379");
            } else {
                assertThat(key.path("optional").asBoolean())
                        .as("the cluster has no value for %s", name)
                        .isTrue();
            }
        }
        binding.ifPresent(bound -> {
            variables.put("K_SINK", cluster.resolve(bound.at("/spec/sink")).toString());
            variables.put("K_CE_OVERRIDES", bound.at("/spec/ceOverrides").toString());
        });
        return variables;
    }

    /** Writes the mounted files, with the tokens that are current. */
    void mount() {
        for (JsonNode mount : spec.path("volumeMounts")) {
            JsonNode volume = Manifests.each(pod.get("volumes"))
                    .filter(each -> each.get("name").equals(mount.get("name")))
                    .findFirst()
                    .orElseThrow();
            String folder = mount.get("mountPath").asText() + "/";
            project(volume, folder);
            volume.at("/projected/sources").forEach(source -> project(source, folder));
        }
        binding.ifPresent(bound ->
                cluster.tokenFor(bound, bound.at("/spec/sink")).ifPresent(token -> write("/oidc/token", token)));
    }

    private void project(JsonNode source, String folder) {
        if (source.has("configMap")) {
            cluster.resource("ConfigMap", source.at("/configMap/name").asText())
                    .get("data")
                    .properties()
                    .forEach(file ->
                            write(folder + file.getKey(), file.getValue().asText()));
        }
        JsonNode token = source.path("serviceAccountToken");
        if (token.has("path")) {
            write(
                    folder + token.get("path").asText(),
                    cluster.issuer.token(
                            pod.path("serviceAccountName").asText("default"),
                            token.path("audience").asText(Issuer.ADDRESS)));
        }
        for (JsonNode item : source.at("/downwardAPI/items")) {
            assertThat(item.at("/fieldRef/fieldPath").asText()).isEqualTo("metadata.namespace");
            write(folder + item.get("path").asText(), Cluster.NAMESPACE);
        }
    }

    private String rooted(String word) {
        return Manifests.each(spec.path("volumeMounts"))
                        .anyMatch(
                                mount -> word.startsWith(mount.get("mountPath").asText()))
                ? root + word
                : word;
    }

    private void write(String file, String text) {
        try {
            Files.createDirectories(path(file).getParent());
            Files.writeString(path(file), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
