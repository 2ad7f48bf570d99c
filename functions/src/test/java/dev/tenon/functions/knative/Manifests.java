package dev.tenon.functions.knative;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tenon.functions.Commands;
import dev.tenon.tools.cli.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.yaml.snakeyaml.Yaml;

/** What {@code tenon knative} prints, in its order. It is all that the cluster knows of a pipeline. */
public record Manifests(List<JsonNode> resources) {
    static final ObjectMapper JSON = new ObjectMapper();

    public static Manifests of(Path pipeline, String... options) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        String[] arguments = Stream.concat(
                        Stream.of("knative", pipeline.toString(), "--image", "tenon", "--create"), Stream.of(options))
                .toArray(String[]::new);
        int status = Commands.execute(new Terminal(out, new PrintStream(err, true, UTF_8), Map.of(), false), arguments);
        assertThat(status).as(err.toString(UTF_8)).isZero();
        List<JsonNode> resources = new ArrayList<>();
        new Yaml().loadAll(out.toString(UTF_8)).forEach(document -> resources.add(JSON.valueToTree(document)));
        return new Manifests(resources);
    }

    static String name(JsonNode resource) {
        return resource.at("/metadata/name").asText();
    }

    static String kind(JsonNode resource) {
        return resource.get("kind").asText();
    }

    static Stream<JsonNode> each(JsonNode array) {
        return StreamSupport.stream(array.spliterator(), false);
    }

    /** A copy, in which the resources of one kind are changed. */
    public Manifests edit(String kind, Consumer<ObjectNode> change) {
        List<JsonNode> copies =
                resources.stream().<JsonNode>map(JsonNode::deepCopy).toList();
        copies.stream().filter(copy -> kind(copy).equals(kind)).forEach(copy -> change.accept((ObjectNode) copy));
        return new Manifests(copies);
    }

    /** A copy, in which the resources of one kind are applied after all others. */
    public Manifests last(String kind) {
        return new Manifests(resources.stream()
                .sorted(Comparator.comparing(resource -> kind(resource).equals(kind)))
                .toList());
    }
}
