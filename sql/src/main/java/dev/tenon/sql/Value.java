package dev.tenon.sql;

import dev.tenon.join.value.Durations;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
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
record Value(Document document, Node node, String keys, Node keyNode) {
    /** What a message calls this value. */
    String name() {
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

    boolean isList() {
        return node instanceof SequenceNode;
    }

    /** The text, with variables filled in; it may be empty. */
    String textOrEmpty() {
        return Substitution.of(this).text();
    }

    /** The text, with variables filled in; it is not blank. */
    String text() {
        String text = textOrEmpty();
        if (text.isBlank()) {
            throw error(name() + " is empty", "give it a value");
        }
        return text;
    }

    Duration duration() {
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

    long wholeNumber(long least, long most) {
        String digits = text().strip();
        if (digits.matches("-?\\d{1,18}") && Long.parseLong(digits) >= least && Long.parseLong(digits) <= most) {
            return Long.parseLong(digits);
        }
        throw isNot("a whole number in range", "write one from %d to %d".formatted(least, most));
    }

    boolean flag() {
        return oneOf(List.of("true", "false")).equals("true");
    }

    /** One of some lower-case words, written in any case. */
    String oneOf(List<String> words) {
        String word = text().strip().toLowerCase(Locale.ROOT);
        if (!words.contains(word)) {
            throw isNot("known", Spelling.suggest(scalar().getValue(), words, "write one of"));
        }
        return word;
    }

    /** A path, resolved against the pipeline file's folder; {@code -} stays as it is. */
    String path() {
        String path = text();
        try {
            return path.equals("-")
                    ? path
                    : Path.of(document.fileName()).resolveSibling(path).toString();
        } catch (InvalidPathException e) {
            throw isNot("a path that this system can open", "check its characters, and that the locale is UTF-8");
        }
    }

    /** The items of a list; a lone value is a list of one. */
    List<Value> list() {
        return node instanceof SequenceNode list
                ? list.getValue().stream()
                        .map(item -> new Value(document, item, keys, item))
                        .toList()
                : List.of(this);
    }

    /** The keys below this value; a key with no value has none. */
    Mapping mapping() {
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

    /** Says that this text is not what it should be, such as "a duration". */
    PipelineError isNot(String expected, String... fixes) {
        return error("%s is %s, which is not %s".formatted(name(), written(), expected), fixes);
    }

    PipelineError error(String cause, String... fixes) {
        return error(ErrorCode.BAD_VALUE, cause, fixes);
    }

    PipelineError error(ErrorCode code, String cause, String... fixes) {
        return new PipelineError(code, document.locate(node.getStartMark()), cause, fixes);
    }

    PipelineError errorAtKey(ErrorCode code, String cause, String... fixes) {
        return new PipelineError(code, document.locate(keyNode.getStartMark()), cause, fixes);
    }
}
