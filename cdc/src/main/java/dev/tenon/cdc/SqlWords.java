package dev.tenon.cdc;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A MySQL statement as a list of tokens. Comments and strings are left out, and names lose their quotes. */
record SqlWords(List<Word> words) {
    private static final Pattern QUOTED_OR_COMMENT = Pattern.compile(
            "(?s)'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|`[^`]*+`|(?:#|-- )[^\\n]*+|/\\*(?!M?!).*?\\*/|(/\\*M?!\\d*|\\*/)");

    /** One token, with its start and end in the statement's text. A quoted token is never a keyword. */
    record Word(String text, boolean isQuoted, int start, int end) {
        boolean is(String keyword) {
            return !isQuoted && text.equalsIgnoreCase(keyword);
        }
    }

    static SqlWords of(String sql) {
        List<Word> words = new ArrayList<>();
        int at = 0;
        while (at < sql.length()) {
            char next = sql.charAt(at);
            int end = at + 1;
            if (sql.startsWith("/*!", at) || sql.startsWith("/*M!", at)) {
                // The server executes the contents of such a comment, which follow an optional version number.
                end = sql.indexOf('!', at) + 1;
                while (end < sql.length() && Character.isDigit(sql.charAt(end))) {
                    end++;
                }
            } else if (sql.startsWith("*/", at)) {
                end = at + 2;
            } else if (sql.startsWith("/*", at)) {
                end = after("*/", sql, at + 2);
            } else if (next == '#' || sql.startsWith("-- ", at)) {
                end = after("\n", sql, at);
            } else if (next == '\'' || next == '"' || next == '`') {
                end = closing(sql, at);
                String mark = String.valueOf(next);
                if (next != '\'') {
                    words.add(new Word(
                            sql.substring(at + 1, Math.max(at + 1, end - 1)).replace(mark + mark, mark),
                            true,
                            at,
                            end));
                }
            } else if (!Character.isWhitespace(next)) {
                while (isInName(next) && end < sql.length() && isInName(sql.charAt(end))) {
                    end++;
                }
                words.add(new Word(sql.substring(at, end), false, at, end));
            }
            at = end;
        }
        return new SqlWords(words);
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

    private static boolean isInName(char letter) {
        return Character.isLetterOrDigit(letter) || letter == '_' || letter == '$' || letter > 127;
    }

    private static int after(String end, String sql, int from) {
        int found = sql.indexOf(end, from);
        return found < 0 ? sql.length() : found + end.length();
    }

    private static int closing(String sql, int opening) {
        char mark = sql.charAt(opening);
        int at = opening + 1;
        while (at < sql.length()) {
            boolean isDoubled = sql.charAt(at) == mark && at + 1 < sql.length() && sql.charAt(at + 1) == mark;
            if (sql.charAt(at) == mark && !isDoubled) {
                return at + 1;
            }
            at += isDoubled || (sql.charAt(at) == '\\' && mark != '`') ? 2 : 1;
        }
        return sql.length();
    }

    /** Whether these keywords follow each other, starting at an index. */
    boolean has(int at, String... keywords) {
        return at >= 0
                && at + keywords.length <= words.size()
                && IntStream.range(0, keywords.length)
                        .allMatch(i -> words.get(at + i).is(keywords[i]));
    }

    boolean startsWithAny(String... keywords) {
        return Stream.of(keywords).anyMatch(keyword -> has(0, keyword));
    }

    /** Where these keywords first come in a row; negative if they do not. */
    int find(String... keywords) {
        return IntStream.range(0, words.size())
                .filter(at -> has(at, keywords))
                .findFirst()
                .orElse(-1);
    }

    boolean contains(String... keywords) {
        return find(keywords) >= 0;
    }

    SqlWords from(int start) {
        return new SqlWords(words.subList(Math.min(start, words.size()), words.size()));
    }

    /** Drops leading tokens for as long as they are among these keywords. */
    SqlWords without(String... keywords) {
        return startsWithAny(keywords) ? from(1).without(keywords) : this;
    }

    /** How many words the name at its start has: three for one with its database, else one. */
    int nameLength() {
        return has(1, ".") && words.size() > 2 ? 3 : 1;
    }

    /** The database and the table that the name at its start means. */
    List<String> name(String usualDatabase) {
        return nameLength() == 3
                ? List.of(words.get(0).text(), words.get(2).text())
                : List.of(usualDatabase, words.isEmpty() ? "" : words.get(0).text());
    }

    boolean startsWith(DatabaseTable table, String usualDatabase) {
        List<String> name = name(usualDatabase);
        return name.get(0).equalsIgnoreCase(table.schema()) && name.get(1).equalsIgnoreCase(table.table());
    }

    boolean mentions(DatabaseTable table, String usualDatabase) {
        return IntStream.range(0, words.size())
                .anyMatch(at -> !has(at - 1, ".") && from(at).startsWith(table, usualDatabase));
    }

    /** The names in the parentheses at its start. */
    List<String> list() {
        return words.subList(1, Math.max(1, find(")"))).stream()
                .filter(word -> !word.is(","))
                .map(Word::text)
                .toList();
    }

    /** The parts between the commas that are outside parentheses, up to a parenthesis that closes more than it opened. */
    List<SqlWords> clauses() {
        List<SqlWords> clauses = new ArrayList<>();
        int start = 0;
        int depth = 0;
        for (int at = 0; at <= words.size() && depth >= 0; at++) {
            depth += has(at, "(") ? 1 : has(at, ")") ? -1 : 0;
            if (at == words.size() || depth < 0 || (depth == 0 && has(at, ","))) {
                clauses.add(new SqlWords(words.subList(start, at)));
                start = at + 1;
            }
        }
        return clauses;
    }
}
