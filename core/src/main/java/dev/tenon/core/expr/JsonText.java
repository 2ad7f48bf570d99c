package dev.tenon.core.expr;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads JSON text in place, without building a tree. This module may use no library, and Java 17 has no JSON reader.
 */
final class JsonText {
    private static final Pattern SCALAR =
            Pattern.compile("true|false|null|-?(?:0|[1-9][0-9]*+)(?:\\.[0-9]++)?(?:[eE][+-]?[0-9]++)?");
    private static final String ESCAPED = "\"\\/bfnrt";
    private static final String UNESCAPED = "\"\\/\b\f\n\r\t";
    private static final int MAX_DEPTH = 200;

    private final String text;
    private final StringBuilder out = new StringBuilder();
    private int at;

    private JsonText(String text) {
        this.text = text;
    }

    /** The one JSON value that the text holds, without spaces. Anything else is a failure. */
    static String compact(String text) {
        JsonText reader = new JsonText(text);
        reader.copyValue(0);
        reader.skipSpace();
        if (reader.at < text.length()) {
            throw new EvaluationFailure();
        }
        return reader.out.toString();
    }

    /** The value at a path in compact JSON, or null where there is none. */
    static @Nullable String find(String json, List<Object> path) {
        int start = 0;
        for (Object step : path) {
            start = step instanceof String name ? member(json, start, name) : element(json, start, (Integer) step);
            if (start < 0) {
                return null;
            }
        }
        return json.substring(start, end(json, start));
    }

    /** Returns the length of an array, or null for any other value. */
    static @Nullable Long length(String json) {
        if (!json.startsWith("[")) {
            return null;
        }
        long count = 0;
        for (int start = 1; start < json.length() - 1; start = end(json, start) + 1) {
            count++;
        }
        return count;
    }

    /** Returns the elements of a compact array. */
    static List<String> elements(String json) {
        List<String> elements = new ArrayList<>();
        int start = 1;
        while (start < json.length() - 1) {
            int end = end(json, start);
            elements.add(json.substring(start, end));
            start = end + 1;
        }
        return elements;
    }

    /** Returns the members of a compact object, in order. Of two with one name, the later counts. */
    static Map<String, String> members(String json) {
        List<String> namesAndValues = elements(json);
        Map<String, String> members = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.size(); i += 2) {
            members.put(String.valueOf(unwrap(namesAndValues.get(i))), namesAndValues.get(i + 1));
        }
        return members;
    }

    /** Returns text as a JSON string. */
    static String quote(String text) {
        StringBuilder json = new StringBuilder("\"");
        text.codePoints().forEach(point -> {
            int letter = point == '/' ? -1 : UNESCAPED.indexOf(point);
            if (letter >= 0) {
                json.append('\\').append(ESCAPED.charAt(letter));
            } else if (point < ' ' || Character.getType(point) == Character.SURROGATE) {
                json.append("\\u").append(HexFormat.of().withUpperCase().toHexDigits((char) point));
            } else {
                json.appendCodePoint(point);
            }
        });
        return json.append('"').toString();
    }

    /** A string's text, null for JSON's null, and any other value as it is. */
    static @Nullable String unwrap(String json) {
        if (!json.startsWith("\"")) {
            return json.equals("null") ? null : json;
        }
        StringBuilder plain = new StringBuilder();
        int i = 1;
        while (i < json.length() - 1) {
            char c = json.charAt(i++);
            if (c != '\\') {
                plain.append(c);
            } else if (json.charAt(i) == 'u') {
                plain.append((char) HexFormat.fromHexDigits(json, i + 1, i + 5));
                i += 5;
            } else {
                plain.append(UNESCAPED.charAt(ESCAPED.indexOf(json.charAt(i++))));
            }
        }
        return plain.toString();
    }

    private static int member(String json, int object, String name) {
        int before = object;
        boolean more = json.startsWith("{\"", object);
        while (more) {
            int colon = end(json, before + 1);
            if (name.equals(unwrap(json.substring(before + 1, colon)))) {
                return colon + 1;
            }
            before = end(json, colon + 1);
            more = json.charAt(before) == ',';
        }
        return -1;
    }

    private static int element(String json, int array, int index) {
        if (json.charAt(array) != '[' || json.charAt(array + 1) == ']') {
            return -1;
        }
        int before = array;
        for (int i = 0; i < index; i++) {
            before = end(json, before + 1);
            if (json.charAt(before) != ',') {
                return -1;
            }
        }
        return before + 1;
    }

    /** The position after the value or name that starts here. */
    private static int end(String json, int start) {
        int depth = 0;
        boolean quoted = false;
        int i = start;
        for (; i < json.length(); i += json.charAt(i) == '\\' ? 2 : 1) {
            char c = json.charAt(i);
            if (quoted || c == '"') {
                quoted ^= c == '"';
            } else if (c == '{' || c == '[') {
                depth++;
            } else if (depth == 0 && ",:]}".indexOf(c) >= 0) {
                break;
            } else if (c == '}' || c == ']') {
                depth--;
            }
        }
        return i;
    }

    private void copyValue(int depth) {
        require(depth < MAX_DEPTH);
        if (copy('{')) {
            if (!copy('}')) {
                do {
                    require(copy('"'));
                    copyRestOfString();
                    require(copy(':'));
                    copyValue(depth + 1);
                } while (copy(','));
                require(copy('}'));
            }
        } else if (copy('[')) {
            if (!copy(']')) {
                do {
                    copyValue(depth + 1);
                } while (copy(','));
                require(copy(']'));
            }
        } else if (copy('"')) {
            copyRestOfString();
        } else {
            Matcher scalar = SCALAR.matcher(text).region(at, text.length());
            require(scalar.lookingAt());
            out.append(text, at, scalar.end());
            at = scalar.end();
        }
    }

    private void copyRestOfString() {
        int start = at;
        for (char c = next(); c != '"'; c = next()) {
            require(c >= ' ');
            if (c == '\\') {
                char escaped = next();
                require(escaped == 'u' || ESCAPED.indexOf(escaped) >= 0);
                for (int digit = 0; escaped == 'u' && digit < 4; digit++) {
                    require(HexFormat.isHexDigit(next()));
                }
            }
        }
        out.append(text, start, at);
    }

    private char next() {
        require(at < text.length());
        return text.charAt(at++);
    }

    private boolean copy(char symbol) {
        skipSpace();
        if (at == text.length() || text.charAt(at) != symbol) {
            return false;
        }
        out.append(next());
        return true;
    }

    private void skipSpace() {
        while (at < text.length() && " \t\r\n".indexOf(text.charAt(at)) >= 0) {
            at++;
        }
    }

    private static void require(boolean valid) {
        if (!valid) {
            throw new EvaluationFailure();
        }
    }
}
