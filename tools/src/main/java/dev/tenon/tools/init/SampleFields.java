package dev.tenon.tools.init;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.core.value.Type;
import dev.tenon.engine.connector.Sample;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.RecordLimits;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The fields of a sample's records as a tree, with the evidence for each. */
final class SampleFields implements Sample.Records {
    private static final int MAX_DEPTH = 5;
    private static final int MAX_FIELDS = 1000;

    private static final class Node {
        final TypeInference evidence = new TypeInference();
        final Map<String, Node> children = new LinkedHashMap<>();

        Node child(String name) {
            return children.computeIfAbsent(name, any -> new Node());
        }
    }

    private final Json json = new Json(RecordLimits.fromEnvironment());
    private final Node root = new Node();
    private List<Node> byCell = List.of();

    @Override
    public void header(List<String> names) {
        byCell = names.stream()
                .map(name -> name.isBlank() ? new Node() : root.child(name))
                .toList();
    }

    @Override
    public void cells(List<String> cells) {
        for (int i = 0; i < Math.min(cells.size(), byCell.size()); i++) {
            byCell.get(i).evidence.cell(cells.get(i));
        }
    }

    @Override
    public void json(byte[] object) {
        try (JsonParser parser = json.parser(object, Json.start(object), object.length)) {
            if (parser.nextToken() == JsonToken.START_OBJECT) {
                readObject(parser, root, 1);
            }
        } catch (IOException notJson) {
            // TrialDecode reads this record again, and reports it.
        }
    }

    private void readObject(JsonParser parser, Node object, int depth) throws IOException {
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            JsonToken token = parser.nextToken();
            if (!object.children.containsKey(name) && object.children.size() >= MAX_FIELDS) {
                parser.skipChildren();
            } else if (token == JsonToken.START_OBJECT && depth < MAX_DEPTH) {
                readObject(parser, object.child(name), depth + 1);
            } else {
                readLeaf(parser, object.child(name).evidence);
            }
        }
    }

    private static void readLeaf(JsonParser parser, TypeInference evidence) throws IOException {
        if (parser.hasToken(JsonToken.START_ARRAY)) {
            evidence.array(parser);
        } else if (parser.hasToken(JsonToken.START_OBJECT)) {
            evidence.structure(Type.JSON);
            parser.skipChildren();
        } else if (parser.hasToken(JsonToken.VALUE_STRING)) {
            evidence.jsonString(parser.getText());
        } else if (!parser.hasToken(JsonToken.VALUE_NULL)) {
            evidence.jsonLiteral(parser.getText());
        }
    }

    /** The evidence under each path that makes a column. */
    Map<List<String>, TypeInference> leaves() {
        Map<List<String>, TypeInference> leaves = new LinkedHashMap<>();
        addLeaves(root, List.of(), leaves);
        return leaves;
    }

    private static void addLeaves(Node object, List<String> prefix, Map<List<String>, TypeInference> leaves) {
        object.children.forEach((name, node) -> {
            List<String> path = Stream.concat(prefix.stream(), Stream.of(name)).toList();
            if (node.children.isEmpty()) {
                leaves.put(path, node.evidence);
            } else if (node.evidence.isEmpty()
                    && node.evidence.nullWords().isEmpty()
                    && node.children.size() <= ShapeInference.MAX_STRUCT_FIELDS) {
                addLeaves(node, path, leaves);
            } else {
                node.evidence.structure(ShapeInference.mapOf(node.children.values().stream()
                        .filter(child -> !child.children.isEmpty() || !child.evidence.isEmpty())
                        .map(child -> child.children.isEmpty() ? child.evidence.type() : Type.JSON)
                        .toList()));
                leaves.put(path, node.evidence);
            }
        });
    }

    /** The fields of the changed rows, if the records are Debezium's change events in any of their forms. */
    Optional<List<String>> changedFields() {
        Node cloudEventData = root.children.containsKey("specversion") ? root.children.get("data") : null;
        Node body = cloudEventData == null ? root : cloudEventData;
        Node envelope = body.children.getOrDefault("payload", body);
        if (envelope.children.containsKey("__op") || envelope.children.containsKey("__deleted")) {
            return Optional.of(envelope.children.keySet().stream()
                    .filter(name -> !name.startsWith(FeedDecoder.ADDED_PREFIX))
                    .toList());
        }
        Node after = envelope.children.get("after");
        boolean marked = envelope.children.containsKey("op") || root.children.containsKey("iodebeziumop");
        return after != null && marked && !after.children.isEmpty()
                ? Optional.of(List.copyOf(after.children.keySet()))
                : Optional.empty();
    }
}
