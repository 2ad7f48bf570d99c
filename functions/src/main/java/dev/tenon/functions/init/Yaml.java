package dev.tenon.functions.init;

import java.util.Collection;
import java.util.stream.Collectors;

/** Writes text into a pipeline file so that it is read back as the same text. */
final class Yaml {
    private static final int COMMENT_COLUMN = 36;

    private Yaml() {}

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

    static String list(Collection<String> texts) {
        return texts.stream().map(Yaml::value).collect(Collectors.joining(", ", "[", "]"));
    }

    static String withoutVariables(String text) {
        return text.replace("${", "$${");
    }

    static String commented(String line, String comment) {
        return line + " ".repeat(Math.max(1, COMMENT_COLUMN - line.length())) + "# "
                + comment.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", " ");
    }
}
