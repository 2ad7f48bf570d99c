package dev.tenon.tools.knative;

import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.emitter.Emitter;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.resolver.Resolver;
import org.yaml.snakeyaml.serializer.Serializer;

/** Writes resources as YAML documents. */
final class YamlText {
    /** kubectl takes more words for numbers and booleans than SnakeYAML does, so all but plain names are quoted. */
    private static final Pattern PLAIN =
            Pattern.compile("(?i)(?!(?:y|n|yes|no|on|off|true|false|null)$)(?:[a-z/]|--[a-z])[\\w./-]*");

    /** Characters that YAML 1.1 treats as line breaks, and that survive only if they are escaped. */
    private static final Pattern ODD_BREAK = Pattern.compile("[\\x85\\x{2028}\\x{2029}]");

    private YamlText() {}

    static String of(List<YamlMapping> documents) throws IOException {
        DumperOptions options = new DumperOptions();
        options.setExplicitStart(true);
        options.setSplitLines(false);
        options.setIndicatorIndent(2);
        options.setIndentWithIndicator(true);
        StringWriter text = new StringWriter();
        Serializer serializer = new Serializer(new Emitter(text, options), new Resolver(), options, null);
        serializer.open();
        for (YamlMapping document : documents) {
            serializer.serialize(node(document));
        }
        serializer.close();
        return text.toString();
    }

    private static Node node(Object value) {
        if (value instanceof YamlMapping fields) {
            List<NodeTuple> tuples = new ArrayList<>();
            fields.entries().forEach((key, child) -> tuples.add(new NodeTuple(node(key), node(child))));
            return new MappingNode(Tag.MAP, tuples, FlowStyle.BLOCK);
        } else if (value instanceof List<?> items) {
            boolean words = items.stream().allMatch(String.class::isInstance);
            return new SequenceNode(
                    Tag.SEQ, items.stream().map(YamlText::node).toList(), words ? FlowStyle.FLOW : FlowStyle.BLOCK);
        } else if (value instanceof String text) {
            return new ScalarNode(Tag.STR, text, null, null, style(text));
        }
        return new ScalarNode(
                value instanceof Boolean ? Tag.BOOL : Tag.INT, value.toString(), null, null, ScalarStyle.PLAIN);
    }

    private static ScalarStyle style(String text) {
        if (PLAIN.matcher(text).matches()) {
            return ScalarStyle.PLAIN;
        }
        boolean block = text.contains("\n")
                && !text.startsWith("\t")
                && !text.endsWith("\n\n")
                && !ODD_BREAK.matcher(text).find();
        return block ? ScalarStyle.LITERAL : ScalarStyle.DOUBLE_QUOTED;
    }
}
