package dev.tenon.tools.why;

import dev.tenon.core.operator.Key;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The ways in which two keys can differ and still look the same to a person. */
enum KeySimilarity {
    SPACES("spaces"),
    CASE("case"),
    ZEROS("leading zeros");

    private static final Set<KeySimilarity> ALL = EnumSet.allOf(KeySimilarity.class);

    private final String words;

    KeySimilarity(String words) {
        this.words = words;
    }

    /** Returns a form that is equal for keys that differ only in these ways. */
    static List<Object> looseForm(Key key) {
        return without(ALL, key);
    }

    /** Says how two keys of the same loose form differ, as in "spaces and case". */
    static String differences(Key one, Key other) {
        return ALL.stream()
                .filter(way -> {
                    Set<KeySimilarity> others = EnumSet.complementOf(EnumSet.of(way));
                    return !without(others, one).equals(without(others, other));
                })
                .map(way -> way.words)
                .collect(Collectors.joining(" and "));
    }

    /** Returns the likeliest other spellings of a key, for use when not all keys can be scanned. */
    static List<Key> guesses(Key key) {
        return Stream.<UnaryOperator<String>>of(
                        SPACES::remove,
                        CASE::remove,
                        ZEROS::remove,
                        text -> text.toUpperCase(Locale.ROOT),
                        text -> text + " ",
                        text -> "0" + text)
                .map(change -> Key.ofValues(IntStream.range(0, key.size())
                        .mapToObj(i -> key.value(i) instanceof String text ? change.apply(text) : key.value(i))
                        .toArray()))
                .filter(guess -> !guess.equals(key))
                .toList();
    }

    private static List<Object> without(Set<KeySimilarity> ways, Key key) {
        List<Object> form = new ArrayList<>(key.size());
        for (int i = 0; i < key.size(); i++) {
            if (key.value(i) instanceof String text) {
                String loose = text;
                for (KeySimilarity way : ways) {
                    loose = way.remove(loose);
                }
                form.add(loose);
            } else {
                form.add(Optional.ofNullable(key.value(i)));
            }
        }
        return form;
    }

    private String remove(String text) {
        if (this == CASE) {
            return text.toLowerCase(Locale.ROOT);
        }
        StringBuilder kept = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            boolean goes = this == SPACES
                    ? Character.isWhitespace(next)
                            || Character.isSpaceChar(next)
                            || Character.getType(next) == Character.FORMAT
                    : next == '0' && isDigitAt(text, i + 1) && !isDigitAt(kept, kept.length() - 1);
            if (!goes) {
                kept.append(next);
            }
        }
        return kept.toString();
    }

    private static boolean isDigitAt(CharSequence text, int index) {
        return index >= 0 && index < text.length() && Character.isDigit(text.charAt(index));
    }
}
