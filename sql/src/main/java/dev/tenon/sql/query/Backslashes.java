package dev.tenon.sql.query;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Refuses a pattern that loses a backslash to its quotes. In Spark, and here, {@code '\d'} is the letter d. In Flink
 * and PostgreSQL it keeps its backslash, so their users would match something else and never be told.
 */
enum Backslashes {
    /** A {@code \b} is a backspace in quotes, but a word's edge in a regular expression. */
    REGEX("[a-zA-Z0-9.\\[\\]{}()*+?^$|-]"),
    /** What a match is replaced with. */
    REPLACEMENT("[0-9$]"),
    LIKE("[a-zA-Z0-9]");

    /** Matches an escape. Group 1 is unset for those that mean the same in quotes as in a pattern. */
    private static final Pattern ESCAPE =
            Pattern.compile("(?s)\\\\(?:[nrt]|u\\p{XDigit}{4}|U\\p{XDigit}{8}|0[0-7]{2}|(.))");

    private final String misleading;

    Backslashes(String misleading) {
        this.misleading = misleading;
    }

    /** Checks each string literal among the tokens of one argument. */
    void check(List<Token> argument) {
        for (Token token : argument) {
            if (token.kind() == Token.Kind.STRING && token.written().startsWith("'")) {
                check(token);
            }
        }
    }

    private void check(Token text) {
        String written = text.written();
        for (Matcher escape = ESCAPE.matcher(written); escape.find(); ) {
            String character = escape.group(1);
            // A hyphen needs its backslash only within a class.
            if (character != null
                    && character.matches(misleading)
                    && (!character.equals("-") || written.contains("["))) {
                throw new QueryError(
                        QueryError.Code.SYNTAX,
                        text.offset(),
                        "the backslash of " + escape.group()
                                + " would be lost, because text in quotes has escapes of its own",
                        fix(written, character));
            }
        }
    }

    private String fix(String written, String character) {
        if (this == REPLACEMENT && !character.equals("$")) {
            return "write $" + character + " for a group, or '\\\\\\\\" + character + "' for a backslash and a digit";
        }
        // In a LIKE pattern, a literal backslash is written twice.
        String backslash = this == LIKE ? "\\\\" : "\\";
        String raw = written.replace("\\", backslash);
        return "write r" + raw + ", or " + raw.replace("\\", "\\\\");
    }
}
