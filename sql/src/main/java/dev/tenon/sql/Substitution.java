package dev.tenon.sql;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A scalar with its {@code ${NAME}} and {@code ${NAME:default}} filled in. This comes after YAML is parsed, so a
 * variable's value is only ever text.
 */
final class Substitution {
    private static final Pattern OPENING = Pattern.compile("\\$\\{([A-Za-z_][A-Za-z0-9_.-]*)([:}])");
    private static final int MAX_DEPTH = 8;

    /** Where the environment's value of a variable lies in the text. */
    private record Filled(String variable, int start, int end) {}

    /** A variable as it is written, from its dollar to its closing brace. */
    record Use(String name, String written, boolean required) {}

    private final Value value;
    private final String written;
    private final StringBuilder text = new StringBuilder();
    private final List<Integer> writtenOffsets = new ArrayList<>();
    private final List<Filled> filled = new ArrayList<>();

    private Substitution(Value value) {
        this.value = value;
        this.written = value.scalar().getValue();
    }

    static Substitution of(Value value) {
        Substitution substitution = new Substitution(value);
        substitution.expand(0, substitution.written.length(), 0);
        return substitution;
    }

    /** The variables that a scalar names, those inside defaults too. Nothing is looked up. */
    static List<Use> uses(Value value) {
        Substitution scalar = new Substitution(value);
        String written = scalar.written;
        List<Use> uses = new ArrayList<>();
        int defaultEnd = 0;
        Matcher opening = OPENING.matcher(written);
        while (opening.find()) {
            int start = opening.start();
            int close = scalar.closingBrace(start, written.length());
            if (close >= 0 && !written.startsWith("$", start - 1)) {
                boolean required = opening.group(2).equals("}") && start >= defaultEnd;
                uses.add(new Use(opening.group(1), written.substring(start, close + 1), required));
                defaultEnd = Math.max(defaultEnd, close);
            }
        }
        return uses;
    }

    String text() {
        return text.toString();
    }

    /** Where in the file a character of the text comes from. */
    int fileIndex(int offset) {
        boolean within = offset >= 0 && offset < writtenOffsets.size();
        return ScalarLocations.fileIndex(value, within ? writtenOffsets.get(offset) : written.length());
    }

    /** The variable whose value holds a character of the text. */
    Optional<String> variableAt(int offset) {
        return filled.stream()
                .filter(span -> span.start() <= offset && offset < span.end())
                .map(Filled::variable)
                .findFirst();
    }

    /** Puts each variable's name back where a message about the text quotes its value. */
    String conceal(String message) {
        String concealed = message;
        for (Filled span : filled.stream()
                .sorted(Comparator.comparingInt(span -> span.start() - span.end()))
                .toList()) {
            String secret = text.substring(span.start(), span.end()).strip();
            if (!secret.isEmpty()) {
                // A very short value must match as a whole word, or it would be found inside the message's own words.
                String pattern =
                        secret.length() > 3 ? Pattern.quote(secret) : "(?<!\\w)" + Pattern.quote(secret) + "(?!\\w)";
                concealed =
                        concealed.replaceAll("(?iu)" + pattern, Matcher.quoteReplacement("${" + span.variable() + "}"));
            }
        }
        return concealed;
    }

    private void expand(int start, int end, int depth) {
        int at = start;
        while (at < end) {
            if (written.startsWith("$${", at)) {
                append("${", at);
                at += 3;
            } else if (written.startsWith("${", at)) {
                at = variable(at, end, depth);
            } else {
                append(written.substring(at, at + 1), at);
                at++;
            }
        }
    }

    /** Fills in one variable, and gives the offset after it. */
    private int variable(int start, int limit, int depth) {
        Matcher opening = OPENING.matcher(written).region(start, limit);
        int close = closingBrace(start, limit);
        if (!opening.lookingAt() || close < 0 || depth > MAX_DEPTH) {
            throw error(
                    ErrorCode.BAD_VALUE,
                    start,
                    "this ${ does not start a variable",
                    "write ${NAME} or ${NAME:default}",
                    "or, for the characters themselves: $${");
        }
        String name = opening.group(1);
        String found = value.document().environment().get(name);
        if (found != null) {
            filled.add(new Filled(name, text.length(), text.length() + found.length()));
            append(found, start);
        } else if (opening.group(2).equals(":")) {
            expand(opening.end(), close, depth + 1);
        } else {
            throw error(
                    ErrorCode.UNSET_VARIABLE,
                    start,
                    "the environment variable %s is not set".formatted(name),
                    "set it, or give a default: ${%s:default}".formatted(name));
        }
        return close + 1;
    }

    private int closingBrace(int start, int limit) {
        int open = 0;
        for (int at = start; at < limit; at++) {
            if (written.charAt(at) == '{') {
                open++;
            } else if (written.charAt(at) == '}' && --open == 0) {
                return at;
            }
        }
        return -1;
    }

    private void append(String part, int writtenOffset) {
        text.append(part);
        writtenOffsets.addAll(Collections.nCopies(part.length(), writtenOffset));
    }

    private PipelineError error(ErrorCode code, int writtenOffset, String cause, String... fixes) {
        return new PipelineError(
                code, value.document().locate(ScalarLocations.fileIndex(value, writtenOffset)), cause, fixes);
    }
}
