package dev.tenon.tools.init;

import dev.tenon.engine.connector.Sample;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;

/** Writes text into a pipeline file so that it is read back as the same text. */
final class YamlScalars {
    private static final int COMMENT_COLUMN = 36;

    private YamlScalars() {}

    static String key(String text) {
        if (text.matches("(?!null$)[\\p{L}_./][\\p{L}\\p{N}_./-]*")) {
            return text;
        }
        StringBuilder quoted = new StringBuilder("\"");
        text.codePoints()
                .mapToObj(Character::toString)
                .forEach(character -> quoted.append(
                        character.equals("\"") || character.equals("\\")
                                ? "\\" + character
                                : character.matches("[\\p{C}\\p{Zl}\\p{Zp}]")
                                        ? "\\U%08x".formatted(character.codePointAt(0))
                                        : character));
        return quoted.append('"').toString();
    }

    static String value(String text) {
        return key(withoutVariables(text));
    }

    /** Writes a sample's {@code from}, or a part of it, on one line. */
    static String setting(Object setting) {
        if (setting instanceof Map<?, ?> mapping) {
            return mapping.entrySet().stream()
                    .map(entry -> key(entry.getKey().toString()) + ": " + setting(entry.getValue()))
                    .collect(Collectors.joining(", ", "{", "}"));
        }
        return setting instanceof Sample.Variable variable
                ? key("${" + variable.name() + "}")
                : value(setting.toString());
    }

    static String list(Collection<String> texts) {
        return texts.stream().map(YamlScalars::value).collect(Collectors.joining(", ", "[", "]"));
    }

    static String withoutVariables(String text) {
        return text.replace("${", "$${");
    }

    static String commented(String line, String comment) {
        return line + " ".repeat(Math.max(1, COMMENT_COLUMN - line.length())) + "# "
                + comment.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", " ");
    }
}
