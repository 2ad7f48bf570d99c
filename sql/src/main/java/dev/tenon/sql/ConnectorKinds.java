package dev.tenon.sql;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.ConnectorSyntax;
import dev.tenon.core.spec.FileKind;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Setting;
import dev.tenon.core.spec.To;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * The kinds that {@code from} and {@code to} may name: events, files, the console, and the connectors that are given.
 */
public final class ConnectorKinds {
    public static final ConnectorKinds BUILT_IN = new ConnectorKinds(Map.of());

    private final Map<String, Supplier<? extends ConnectorSyntax>> byName = new TreeMap<>();

    /** Registers connectors by name. A connector is instantiated only when a file names it. */
    public ConnectorKinds(Map<String, ? extends Supplier<? extends ConnectorSyntax>> connectors) {
        byName.putAll(connectors);
        byName.put("cloudevents", CloudEventsKind::new);
        byName.put("console", () -> (ConnectorSyntax.OfSink) ConnectorKinds::console);
        byName.put("file", FileKind::new);
    }

    From from(Value value) {
        Map.Entry<ConnectorSyntax.OfSource, Value> chosen = choose(value, ConnectorSyntax.OfSource.class);
        return chosen.getKey().parseFrom(chosen.getValue());
    }

    To to(Value value, Plan plan) {
        Map.Entry<ConnectorSyntax.OfSink, Value> chosen = choose(value, ConnectorSyntax.OfSink.class);
        return chosen.getKey().parseTo(chosen.getValue(), plan);
    }

    <S extends ConnectorSyntax> Optional<S> named(String name, Class<S> part) {
        return Optional.ofNullable(byName.get(name))
                .map(Supplier::get)
                .filter(part::isInstance)
                .map(part::cast);
    }

    private static To console(Setting settings, Plan plan) {
        settings.mapping().allow();
        return new To.Console();
    }

    private <S extends ConnectorSyntax> Map.Entry<S, Value> choose(Value value, Class<S> part) {
        Map<String, Value> entries =
                value.isMapping() || value.isList() ? value.mapping().entries() : bareName(value);
        if (entries.size() != 1) {
            throw value.error(
                    "%s must name exactly one of: %s".formatted(value.name(), String.join(", ", names(part))),
                    "put the settings inside the kind, as in {file: {path: orders.csv}}");
        }
        String name = entries.keySet().iterator().next();
        Value settings = entries.values().iterator().next();
        S syntax = named(name, part)
                .orElseThrow(() -> settings.errorAtKey(
                        ErrorCode.UNKNOWN_KEY,
                        "unknown kind \"%s\" in %s".formatted(name, value.name()),
                        SpellingSuggestions.suggest(name, names(part), "write {KIND: {...}} with one of")));
        return Map.entry(syntax, settings);
    }

    private List<String> names(Class<? extends ConnectorSyntax> part) {
        return byName.keySet().stream()
                .filter(name -> named(name, part).isPresent())
                .toList();
    }

    /** Treats {@code to: console} as {@code to: {console: {}}}. */
    private static Map<String, Value> bareName(Value value) {
        ScalarNode name = value.scalar();
        ScalarNode none = new ScalarNode(Tag.NULL, "", name.getStartMark(), name.getEndMark(), ScalarStyle.PLAIN);
        return Map.of(name.getValue(), value.child(name.getValue(), none, name));
    }
}
