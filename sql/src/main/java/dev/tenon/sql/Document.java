package dev.tenon.sql;

import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.error.Mark;

/** A pipeline file's name, text and environment variables. An index is a position in {@link #text}. */
record Document(String fileName, String text, Map<String, String> environment) {
    private static final int EXCERPT_REACH = 70;

    Document {
        text = (text.startsWith("\uFEFF") ? text.substring(1) : text)
                .replace("\r\n", "\n")
                .replace('\r', '\n');
        text = text.stripLeading().startsWith("{") ? jsonAsYaml(text) : text;
    }

    /** JSON may have tabs between its tokens and may escape a slash; the parser's YAML 1.1 allows neither. */
    private static String jsonAsYaml(String json) {
        StringBuilder yaml = new StringBuilder(json.length());
        boolean quoted = false;
        boolean escaped = false;
        for (int at = 0; at < json.length(); at++) {
            char next = json.charAt(at);
            quoted ^= next == '"' && !escaped;
            if (quoted && escaped && next == '/') {
                yaml.setLength(yaml.length() - 1);
            }
            yaml.append(next == '\t' && !quoted ? ' ' : next);
            escaped = next == '\\' && !escaped;
        }
        return yaml.toString();
    }

    int indexOf(Mark mark) {
        return indexOfCodePoint(mark.getIndex());
    }

    int indexOfCodePoint(int count) {
        return text.offsetByCodePoints(0, Math.min(count, text.codePointCount(0, text.length())));
    }

    Location locate(Mark mark) {
        return locate(indexOf(mark));
    }

    Location locate(int index) {
        int line = 1 + (int) text.chars().limit(index).filter(c -> c == '\n').count();
        return new Location(fileName, line, 1 + text.codePointCount(lineStart(index), index));
    }

    /**
     * The line at an index, with a caret below. It shows nothing outside {@code [first, last]}, since the rest of a
     * line may hold a password.
     */
    List<String> excerpt(int index, int first, int last) {
        int newline = text.indexOf('\n', index);
        int lineEnd = Math.max(index, Math.min(newline < 0 ? text.length() : newline, last));
        int lineStart = Math.min(index, Math.max(lineStart(index), first));
        int start = Math.max(lineStart, index - 2 * EXCERPT_REACH);
        int end = Math.min(lineEnd, index + EXCERPT_REACH);
        String before = ((start > lineStart ? "..." : "") + text.substring(start, index)).stripLeading();
        String shown = before + text.substring(index, end) + (end < lineEnd ? "..." : "");
        return List.of(
                "| " + shown.replace('\t', ' ').stripTrailing(),
                "| " + " ".repeat(before.codePointCount(0, before.length())) + "^");
    }

    private int lineStart(int index) {
        return text.lastIndexOf('\n', index - 1) + 1;
    }

    /** Leaves out the environment, which holds secrets. */
    @Override
    public String toString() {
        return fileName;
    }
}
