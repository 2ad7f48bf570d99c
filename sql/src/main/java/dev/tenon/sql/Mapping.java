package dev.tenon.sql;

import dev.tenon.core.spec.Setting;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Typed access to a YAML mapping. */
final class Mapping implements Setting.Keys {
    private static final int MAX_MERGE_DEPTH = 4;

    private final Value self;
    private final Map<String, Value> entries = new LinkedHashMap<>();
    private final Set<Node> merged = Collections.newSetFromMap(new IdentityHashMap<>());

    Mapping(Value self, List<NodeTuple> tuples) {
        this.self = self;
        collect(tuples, 0);
    }

    @Override
    public Mapping allow(String... keys) {
        return allow(List.of(keys));
    }

    Mapping allow(List<String> keys) {
        entries.forEach((key, value) -> {
            if (!keys.contains(key)) {
                throw unknown(key, value, keys);
            }
        });
        return this;
    }

    @Override
    public Optional<Value> optional(String key) {
        return Optional.ofNullable(entries.get(key)).filter(value -> !value.isAbsent());
    }

    @Override
    public Value required(String key, String example) {
        return optional(key)
                .orElseThrow(() -> entries.getOrDefault(key, self)
                        .errorAtKey(
                                ErrorCode.MISSING_KEY,
                                "%s has no %s".formatted(self.name(), key),
                                "add, for example: %s: %s".formatted(key, example)));
    }

    @Override
    public Map<String, Value> entries() {
        return Collections.unmodifiableMap(entries);
    }

    private PipelineError unknown(String key, Value value, List<String> keys) {
        List<String> fixes = new ArrayList<>();
        if (keys.isEmpty()) {
            fixes.add("remove it: there are no settings here");
        } else {
            fixes.add(SpellingSuggestions.suggest(key, keys, "the keys here are"));
        }
        if (value.isAbsent() && self.node() instanceof MappingNode node && node.getFlowStyle() == FlowStyle.FLOW) {
            fixes.add("between braces, a value that holds a comma needs quotes, and a colon needs a space after it");
        }
        return value.errorAtKey(
                ErrorCode.UNKNOWN_KEY,
                "unknown key \"%s\" in %s".formatted(withoutValue(key), self.name()),
                fixes.toArray(String[]::new));
    }

    /**
     * Masks part of a key for a message. A typo can join a key to its value, or turn the end of a URL into a key, and
     * either may hold a password.
     */
    private static String withoutValue(String key) {
        return key.replaceFirst("(?s).*@", "...@").replaceFirst("(?s)([:=]).+", "$1...");
    }

    /** A mapping's own keys win over those that it merges with {@code <<}, and an earlier merge over a later. */
    private void collect(List<NodeTuple> tuples, int depth) {
        Map<String, Node> seen = new HashMap<>();
        List<Value> merges = new ArrayList<>();
        for (NodeTuple tuple : withDecimalsRejoined(tuples)) {
            if (!(tuple.getKeyNode() instanceof ScalarNode key)) {
                throw self.child("", tuple.getKeyNode(), tuple.getKeyNode())
                        .error("a key in %s is not a name".formatted(self.name()), "put quotes around it");
            }
            Value value = self.child(key.getValue(), tuple.getValueNode(), key);
            DeclaredType.checkWhole(value);
            Node first = seen.put(key.getValue(), key);
            if (first != null) {
                throw value.errorAtKey(
                        ErrorCode.DUPLICATE_KEY,
                        "%s is given twice in %s".formatted(key.getValue(), self.name()),
                        "remove this one, or the one on line "
                                + self.document().locate(first.getStartMark()).line());
            }
            if (key.getTag().equals(Tag.MERGE)) {
                merges.add(value);
            } else {
                entries.putIfAbsent(key.getValue(), value);
            }
        }
        merges.forEach(merge -> merge(merge, depth + 1));
    }

    private void merge(Value merge, int depth) {
        for (Node node : merge.node() instanceof SequenceNode list ? list.getValue() : List.of(merge.node())) {
            if (!(node instanceof MappingNode mapping) || depth > MAX_MERGE_DEPTH) {
                throw merge.errorAtKey(
                        ErrorCode.BAD_YAML,
                        "<< merges mappings, at most %d deep".formatted(MAX_MERGE_DEPTH),
                        "write the keys out");
            }
            // Aliases can name one mapping millions of times, and it has nothing to add after the first.
            if (!merged.contains(mapping)) {
                collect(mapping.getValue(), depth);
                merged.add(mapping);
            }
        }
    }

    /** Between braces, YAML cuts {@code DECIMAL(10,2)} at the comma and takes {@code 2)} for the next key. */
    private static List<NodeTuple> withDecimalsRejoined(List<NodeTuple> tuples) {
        List<NodeTuple> whole = new ArrayList<>();
        for (NodeTuple tuple : tuples) {
            int last = whole.size() - 1;
            if (last >= 0
                    && tuple.getKeyNode() instanceof ScalarNode tail
                    && tail.getValue().matches("\\d+ *\\)")
                    && tuple.getValueNode() instanceof ScalarNode none
                    && none.getValue().isEmpty()
                    && whole.get(last).getValueNode() instanceof ScalarNode head
                    && head.getValue().matches("\\w+ *\\( *\\d+")) {
                Node joined = new ScalarNode(
                        Tag.STR,
                        head.getValue() + "," + tail.getValue(),
                        head.getStartMark(),
                        tail.getEndMark(),
                        ScalarStyle.PLAIN);
                whole.set(last, new NodeTuple(whole.get(last).getKeyNode(), joined));
            } else {
                whole.add(tuple);
            }
        }
        return whole;
    }
}
