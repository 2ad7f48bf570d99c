package dev.tenon.cdc;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A MySQL statement as a list of tokens. Comments and strings are left out, and names lose their quotes. */
record SqlTokens(List<Token> tokens) {
    private static final Pattern QUOTED_OR_COMMENT = Pattern.compile(
            "(?s)'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|`[^`]*+`|(?:#|-- )[^\\n]*+|/\\*(?!M?!).*?\\*/|(/\\*M?!\\d*|\\*/)");

    private static final Pattern TOKEN = Pattern.compile("""
            # The server executes the contents of such a comment, so only its delimiters and version number are dropped.
            /\\*M?!\\d* | \\*/
            # Other comments, and strings.
            | /\\*.*?(?:\\*/|\\z) | (?:\\#|--\\x20)[^\\n]*+ | '(?:[^'\\\\]++|\\\\.?)*+'?
            | (?<quoted> "(?:[^"\\\\]++|\\\\.?|"")*+"? | `(?:[^`]++|``)*+`? )
            | (?<bare> (?!\\p{javaWhitespace}) (?:[\\w$\\P{ASCII}]++|.) )""", Pattern.COMMENTS | Pattern.DOTALL);

    /** One token, with its start and end in the statement's text. A quoted token is never a keyword. */
    record Token(String text, boolean isQuoted, int start, int end) {
        boolean is(String keyword) {
            return !isQuoted && text.equalsIgnoreCase(keyword);
        }
    }

    static SqlTokens of(String sql) {
        List<Token> tokens = new ArrayList<>();
        for (Matcher found = TOKEN.matcher(sql); found.find(); ) {
            String text = found.group();
            if (found.group("quoted") != null) {
                String mark = text.substring(0, 1);
                String name = text.substring(1, Math.max(1, text.length() - 1)).replace(mark + mark, mark);
                tokens.add(new Token(name, true, found.start(), found.end()));
            } else if (found.group("bare") != null) {
                tokens.add(new Token(text, false, found.start(), found.end()));
            }
        }
        return new SqlTokens(tokens);
    }

    /** Removes the delimiters of executable comments, and keeps their contents. */
    static String uncommented(String sql) {
        return QUOTED_OR_COMMENT
                .matcher(sql)
                .replaceAll(found -> found.group(1) == null ? Matcher.quoteReplacement(found.group()) : " ");
    }

    /** The label of an ENUM or SET that a quoted string stands for. The server drops the spaces at its end. */
    static String label(String quoted) {
        char mark = quoted.charAt(0);
        StringBuilder label = new StringBuilder();
        for (int at = 1; at < quoted.length() - 1; at++) {
            char next = quoted.charAt(at);
            if (next == '\\') {
                char escaped = quoted.charAt(++at);
                int control = "0bnrtZ".indexOf(escaped);
                label.append(escaped == '%' || escaped == '_' ? "\\" : "")
                        .append(control < 0 ? escaped : "\0\b\n\r\t\032".charAt(control));
            } else {
                label.append(next);
                at += next == mark ? 1 : 0;
            }
        }
        return label.toString().replaceFirst(" +\\z", "");
    }

    /** Whether these keywords follow each other, starting at an index. */
    boolean has(int at, String... keywords) {
        return at >= 0
                && at + keywords.length <= tokens.size()
                && IntStream.range(0, keywords.length)
                        .allMatch(i -> tokens.get(at + i).is(keywords[i]));
    }

    boolean startsWithAny(String... keywords) {
        return Stream.of(keywords).anyMatch(keyword -> has(0, keyword));
    }

    /** Where these keywords first come in a row; negative if they do not. */
    int find(String... keywords) {
        return IntStream.range(0, tokens.size())
                .filter(at -> has(at, keywords))
                .findFirst()
                .orElse(-1);
    }

    boolean contains(String... keywords) {
        return find(keywords) >= 0;
    }

    SqlTokens from(int start) {
        return new SqlTokens(tokens.subList(Math.min(start, tokens.size()), tokens.size()));
    }

    /** Drops leading tokens for as long as they are among these keywords. */
    SqlTokens without(String... keywords) {
        return startsWithAny(keywords) ? from(1).without(keywords) : this;
    }

    /** How many words the name at its start has: three for one with its database, else one. */
    int nameLength() {
        return has(1, ".") && tokens.size() > 2 ? 3 : 1;
    }

    /** The database and the table that the name at its start means. */
    List<String> name(String usualDatabase) {
        return nameLength() == 3
                ? List.of(tokens.get(0).text(), tokens.get(2).text())
                : List.of(usualDatabase, tokens.isEmpty() ? "" : tokens.get(0).text());
    }

    boolean startsWith(DatabaseTable table, String usualDatabase) {
        List<String> name = name(usualDatabase);
        return name.get(0).equalsIgnoreCase(table.schema()) && name.get(1).equalsIgnoreCase(table.table());
    }

    boolean mentions(DatabaseTable table, String usualDatabase) {
        return IntStream.range(0, tokens.size())
                .anyMatch(at -> !has(at - 1, ".") && from(at).startsWith(table, usualDatabase));
    }

    /** The names in the parentheses at its start. */
    List<String> list() {
        return tokens.subList(1, Math.max(1, find(")"))).stream()
                .filter(token -> !token.is(","))
                .map(Token::text)
                .toList();
    }

    /** The parts between the commas that are outside parentheses, up to a parenthesis that closes more than it opened. */
    List<SqlTokens> clauses() {
        List<SqlTokens> clauses = new ArrayList<>();
        int start = 0;
        int depth = 0;
        for (int at = 0; at <= tokens.size() && depth >= 0; at++) {
            depth += has(at, "(") ? 1 : has(at, ")") ? -1 : 0;
            if (at == tokens.size() || depth < 0 || (depth == 0 && has(at, ","))) {
                clauses.add(new SqlTokens(tokens.subList(start, at)));
                start = at + 1;
            }
        }
        return clauses;
    }
}
