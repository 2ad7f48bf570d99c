package dev.tenon.sql;

import dev.tenon.join.plan.Plan;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.To;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.Tag;

/** The kinds of {@code from} and {@code to}, each with its reader. */
final class Kinds {
    private static final Map<String, FromReader> FROM = new TreeMap<>();
    private static final Map<String, ToReader> TO = new TreeMap<>();

    static {
        FROM.put("cloudevents", new CloudEventsKind());
        FROM.put("delta", new DeltaKind());
        FROM.put("file", new FileKind());
        FROM.put("kafka", new KafkaKind());
        FROM.put("mysql", DatabaseKind.MYSQL);
        FROM.put("postgres", DatabaseKind.POSTGRES);
        FROM.put("rate", LearningKinds::rate);
        FROM.put("socket", LearningKinds::socket);

        TO.put("cloudevents", new CloudEventsKind());
        TO.put("console", Kinds::console);
        TO.put("delta", new DeltaKind());
        TO.put("file", new FileKind());
        TO.put("kafka", new KafkaKind());
    }

    private record Chosen<R>(R reader, Value settings) {}

    private Kinds() {}

    static From from(Value value) {
        Chosen<FromReader> kind = choose(value, FROM);
        return kind.reader().from(kind.settings());
    }

    static Duration tableWatermark(Value from) {
        return choose(from, FROM).reader().tableWatermark();
    }

    static To to(Value value, Plan plan) {
        Chosen<ToReader> kind = choose(value, TO);
        return kind.reader().to(kind.settings(), plan);
    }

    private static To console(Value settings, Plan plan) {
        settings.mapping().allow();
        return new To.Console();
    }

    private static <R> Chosen<R> choose(Value value, Map<String, R> readers) {
        String kinds = String.join(", ", readers.keySet());
        Map<String, Value> entries =
                value.isMapping() || value.isList() ? value.mapping().entries() : bareName(value);
        if (entries.size() != 1) {
            throw value.error(
                    "%s must name exactly one of: %s".formatted(value.name(), kinds),
                    "put the settings inside the kind, as in {file: {path: orders.csv}}");
        }
        Map.Entry<String, Value> entry = entries.entrySet().iterator().next();
        R reader = readers.get(entry.getKey());
        if (reader != null) {
            return new Chosen<>(reader, entry.getValue());
        }
        throw entry.getValue()
                .errorAtKey(
                        ErrorCode.UNKNOWN_KEY,
                        "unknown kind \"%s\" in %s".formatted(entry.getKey(), value.name()),
                        Spelling.suggest(entry.getKey(), readers.keySet(), "write {KIND: {...}} with one of"));
    }

    /** Takes {@code to: console} for {@code to: {console: {}}}. */
    private static Map<String, Value> bareName(Value value) {
        ScalarNode name = value.scalar();
        ScalarNode none = new ScalarNode(Tag.NULL, "", name.getStartMark(), name.getEndMark(), ScalarStyle.PLAIN);
        return Map.of(name.getValue(), value.child(name.getValue(), none, name));
    }
}
