package dev.tenon.sql.query;

import dev.tenon.sql.query.Token.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cuts SQL into tokens, leaving out spaces and comments. */
final class Lexer {
    private static final List<String> SYMBOLS = List.of(
            "=>", "[", "]", "<=>", "<=", ">=", "<>", "!=", "==", "||", "::", "<", ">", "=", "+", "-", "*", "/", "%",
            "(", ")", ",", ".", ";", "&", "|", "^", "~", ":");

    /** A character by its number: three octal digits, or hexadecimal ones after a u. */
    private static final Pattern NUMBERED_ESCAPE =
            Pattern.compile("[01][0-7]{2}|u\\p{XDigit}{4}|U00(?:0\\p{XDigit}|10)\\p{XDigit}{4}");

    private final String sql;
    private int at;

    private Lexer(String sql) {
        this.sql = sql;
    }

    /** Splits SQL into tokens, the last of which is always END. */
    static List<Token> tokens(String sql) {
        Lexer lexer = new Lexer(sql);
        List<Token> tokens = new ArrayList<>();
        int lastEnd = 0;
        for (lexer.skipSpace(); lexer.at < sql.length(); lexer.skipSpace()) {
            tokens.add(lexer.next());
            lastEnd = lexer.at;
        }
        tokens.add(new Token(Kind.END, "", "", "", lastEnd));
        return tokens;
    }

    private Token next() {
        int start = at;
        char first = peek(0);
        if (first == '\'' || ((first == 'r' || first == 'R') && peek(1) == '\'')) {
            at += first == '\'' ? 0 : 1;
            return token(Kind.STRING, quoted(first == '\''), "", start);
        }
        if (first == '`' || first == '"') {
            return token(Kind.QUOTED_NAME, quoted(false), "", start);
        }
        if (isDigit(first) || (first == '.' && isDigit(peek(1)))) {
            return number();
        }
        if (Character.isLetter(sql.codePointAt(at)) || first == '_') {
            skipWord();
            String word = sql.substring(start, at);
            return token(Kind.WORD, word, word.toUpperCase(Locale.ROOT), start);
        }
        if (sql.startsWith("&&", at)) {
            throw strayCharacter(first);
        }
        if (first == '!' && peek(1) != '=') {
            at++;
            return token(Kind.SYMBOL, "!", "NOT", start);
        }
        for (String symbol : SYMBOLS) {
            if (sql.startsWith(symbol, at)) {
                at += symbol.length();
                return token(Kind.SYMBOL, symbol, symbol, start);
            }
        }
        throw strayCharacter(sql.codePointAt(at));
    }

    /** Creates the token for the text that has just been read. */
    private Token token(Kind kind, String text, String key, int start) {
        return new Token(kind, text, key, sql.substring(start, at), start);
    }

    private QueryError strayCharacter(int point) {
        boolean visible = !Character.isISOControl(point) && Character.getType(point) != Character.FORMAT;
        String fix = switch (point) {
            case '&' -> "write AND; a single & works on bits";
            case '‘', '’', '“', '”' -> "use straight quotes: 'text'";
            case '#' -> "start a comment with --";
            default -> "remove it, or put the name that holds it in backticks";
        };
        String shown = visible ? "\"" + Character.toString(point) + "\"" : "U+%04X".formatted(point);
        return new QueryError(QueryError.Code.SYNTAX, at, "the character " + shown + " has no meaning here", fix);
    }

    /** Takes any letters that follow too, so that {@code 30m} is refused and not read as 30 with an alias. */
    private Token number() {
        int start = at;
        skipDigits();
        if (peek(0) == '.') {
            at++;
            skipDigits();
        }
        if ((peek(0) == 'e' || peek(0) == 'E') && (peek(1) == '+' || peek(1) == '-') && isDigit(peek(2))) {
            at += 2;
        }
        skipWord();
        return token(Kind.NUMBER, sql.substring(start, at), "", start);
    }

    private String quoted(boolean backslashEscapes) {
        int start = at;
        char quote = sql.charAt(at++);
        StringBuilder text = new StringBuilder();
        while (at < sql.length()) {
            char c = sql.charAt(at++);
            if (c == quote && peek(0) != quote) {
                return text.toString();
            } else if (c == quote) {
                text.append(sql.charAt(at++));
            } else if (c == '\\' && backslashEscapes && at < sql.length()) {
                text.append(escape());
            } else {
                text.append(c);
            }
        }
        throw new QueryError(
                QueryError.Code.SYNTAX,
                start,
                "this quote is never closed",
                "end it with " + quote
                        + (backslashEscapes ? "; inside it, write '' for a quote and \\\\ for a backslash" : ""));
    }

    private String escape() {
        Matcher numbered = NUMBERED_ESCAPE.matcher(sql).region(at, sql.length());
        if (numbered.lookingAt()) {
            at = numbered.end();
            String digits = numbered.group();
            return Character.toString(
                    isDigit(digits.charAt(0))
                            ? Integer.parseInt(digits, 8)
                            : Integer.parseInt(digits.substring(1), 16));
        }
        char c = sql.charAt(at++);
        return switch (c) {
            case 'Z' -> "\032";
            case 'n' -> "\n";
            case 'r' -> "\r";
            case 't' -> "\t";
            case 'b' -> "\b";
            case '0' -> "\0";
            case '%', '_' -> "\\" + c; // The backslash is kept for LIKE to read.
            default -> String.valueOf(c);
        };
    }

    private void skipSpace() {
        while (at < sql.length()) {
            if (Character.isWhitespace(peek(0)) || Character.isSpaceChar(peek(0)) || peek(0) == '\uFEFF') {
                at++;
            } else if (sql.startsWith("--", at)) {
                while (at < sql.length() && peek(0) != '\n' && peek(0) != '\r') {
                    at++;
                }
            } else if (sql.startsWith("/*+", at)) {
                int start = at;
                skipBlockComment();
                throw Hints.refusal(sql.substring(start + "/*+".length(), at), start);
            } else if (sql.startsWith("/*", at)) {
                skipBlockComment();
            } else {
                return;
            }
        }
    }

    private void skipBlockComment() {
        int start = at;
        int open = 0;
        do {
            if (at >= sql.length()) {
                throw new QueryError(QueryError.Code.SYNTAX, start, "this comment is never closed", "end it with */");
            }
            int change = sql.startsWith("/*", at) ? 1 : sql.startsWith("*/", at) ? -1 : 0;
            open += change;
            at += change == 0 ? 1 : 2;
        } while (open > 0);
    }

    private void skipWord() {
        while (at < sql.length()) {
            int point = sql.codePointAt(at);
            if (!Character.isUnicodeIdentifierPart(point) || Character.isIdentifierIgnorable(point)) {
                return;
            }
            at += Character.charCount(point);
        }
    }

    private void skipDigits() {
        while (isDigit(peek(0))) {
            at++;
        }
    }

    private char peek(int ahead) {
        return at + ahead < sql.length() ? sql.charAt(at + ahead) : '\0';
    }

    private static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }
}
