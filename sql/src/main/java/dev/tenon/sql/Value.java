package dev.tenon.sql;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Setting;
import dev.tenon.core.value.Durations;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;

/**
 * One value of a pipeline file, to be read as the type that its key calls for. A message quotes it only through
 * {@link #written}, which holds nothing from the environment.
 *
 * @param keys the keys that lead here, such as {@code sources.orders.time}
 * @param keyNode the last of them
 */
record Value(Document document, Node node, String keys, Node keyNode) implements Setting {
    @Override
    public String name() {
        return keys.isEmpty() ? "the pipeline" : keys;
    }

    /** The text as the file has it, in quotes. */
    String written() {
        return '"' + scalar().getValue().strip() + '"';
    }

    boolean isAbsent() {
        return node instanceof ScalarNode scalar
                && scalar.isPlain()
                && List.of("", "~", "null").contains(scalar.getValue());
    }

    boolean isMapping() {
        return node instanceof MappingNode;
    }

    @Override
    public boolean hasKeys() {
        return isMapping() || isAbsent();
    }

    boolean isList() {
        return node instanceof SequenceNode;
    }

    @Override
    public String textOrEmpty() {
        return Substitution.of(this).text();
    }

    @Override
    public String text() {
        String text = textOrEmpty();
        if (text.isBlank()) {
            throw error(name() + " is empty", "give it a value");
        }
        return text;
    }

    @Override
    public Duration duration() {
        return Durations.parse(text())
                .orElseThrow(() -> isNot(
                        "a duration",
                        "write a number and a unit, up to 100 years: 500ms, 5s, 30m, 2h, 7d or 30 minutes"));
    }

    Duration positiveDuration() {
        Duration duration = duration();
        if (duration.isZero()) {
            throw error(name() + " must be longer than zero", "give a longer time, or remove the key");
        }
        return duration;
    }

    @Override
    public long wholeNumber(long least, long most) {
        String digits = text().strip();
        if (digits.matches("-?\\d{1,18}") && Long.parseLong(digits) >= least && Long.parseLong(digits) <= most) {
            return Long.parseLong(digits);
        }
        throw isNot("a whole number in range", "write one from %d to %d".formatted(least, most));
    }

    @Override
    public boolean flag() {
        return oneOf(List.of("true", "false")).equals("true");
    }

    @Override
    public String oneOf(List<String> words) {
        String word = text().strip().toLowerCase(Locale.ROOT);
        if (!words.contains(word)) {
            throw isNot("known", SpellingSuggestions.suggest(scalar().getValue(), words, "write one of"));
        }
        return word;
    }

    @Override
    public String path() {
        String path = text();
        try {
            return path.equals("-")
                    ? path
                    : Path.of(document.fileName()).resolveSibling(path).toString();
        } catch (InvalidPathException e) {
            throw isNot("a path that this system can open", "check its characters, and that the locale is UTF-8");
        }
    }

    @Override
    public List<Value> list() {
        return node instanceof SequenceNode list
                ? list.getValue().stream()
                        .map(item -> new Value(document, item, keys, item))
                        .toList()
                : List.of(this);
    }

    @Override
    public Mapping mapping() {
        if (node instanceof MappingNode mapping) {
            return new Mapping(this, mapping.getValue());
        }
        if (isAbsent()) {
            return new Mapping(this, List.of());
        }
        throw error(
                "%s must be a mapping, but is %s".formatted(name(), isList() ? "a list" : "a single value"),
                "write it as {key: value, ...}, or as one indented key: value on each line");
    }

    @Override
    public int resultColumn(Plan plan) {
        List<String> names = plan.select().stream().map(Plan.Selected::name).toList();
        String name = text();
        return names.contains(name)
                ? names.indexOf(name)
                : IntStream.range(0, names.size())
                        .filter(position -> names.get(position).equalsIgnoreCase(name))
                        .findFirst()
                        .orElseThrow(() -> isNot(
                                "a column of the result",
                                SpellingSuggestions.suggest(scalar().getValue(), names, "write one of")));
    }

    @Override
    public String resultType() {
        return CloudEventsKind.resultType(this);
    }

    ScalarNode scalar() {
        if (node instanceof ScalarNode scalar) {
            return scalar;
        }
        throw error(
                "%s must be a single value, but is %s".formatted(name(), isList() ? "a list" : "a mapping"),
                "if it is meant as text, put quotes around it");
    }

    Value child(String key, Node child, Node childKey) {
        return new Value(document, child, keys.isEmpty() ? key : keys + "." + key, childKey);
    }

    @Override
    public PipelineError isNot(String expected, String... fixes) {
        return error("%s is %s, which is not %s".formatted(name(), written(), expected), fixes);
    }

    @Override
    public PipelineError error(String cause, String... fixes) {
        return error(ErrorCode.BAD_VALUE, cause, fixes);
    }

    PipelineError error(ErrorCode code, String cause, String... fixes) {
        return new PipelineError(code, document.locate(node.getStartMark()), cause, fixes);
    }

    @Override
    public PipelineError errorAtKey(String cause, String... fixes) {
        return errorAtKey(ErrorCode.BAD_VALUE, cause, fixes);
    }

    PipelineError errorAtKey(ErrorCode code, String cause, String... fixes) {
        return new PipelineError(code, document.locate(keyNode.getStartMark()), cause, fixes);
    }
}
