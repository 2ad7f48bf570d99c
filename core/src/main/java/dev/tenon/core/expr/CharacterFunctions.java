package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.BOOLEAN;
import static dev.tenon.core.value.Type.LONG;
import static dev.tenon.core.value.Type.STRING;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PrimitiveIterator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The functions that look at text character by character. */
final class CharacterFunctions {
    /** The Soundex digit of each letter from A to Z. A vowel has 0, and H and W, which part nothing, have a hyphen. */
    private static final String SOUNDS = "0123012-02245501262301-202";

    private static final int KEEP = -1;

    private CharacterFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "ASCII" ->
                given.unary(STRING, LONG, s -> ((String) s).isEmpty() ? 0L : (long) ((String) s).codePointAt(0));
            case "CHR" ->
                given.unary(LONG, STRING, n -> (Long) n < 0 ? "" : Character.toString((int) ((Long) n % 256)));
            case "TRANSLATE" ->
                given.variadic(List.of(STRING), STRING, v -> translate((String) v[0], (String) v[1], (String) v[2]));
            case "MASK" ->
                mask(given.withDefaults(5, Constant.of("X"), Constant.of("x"), Constant.of("n"), Constant.NULL));
            case "LUHN_CHECK" -> given.unary(STRING, BOOLEAN, digits -> passesLuhnCheck((String) digits));
            case "SOUNDEX" -> given.unary(STRING, STRING, text -> soundex((String) text));
            case "LEVENSHTEIN" ->
                given.variadic(List.of(STRING, STRING, LONG), LONG, v -> {
                    long edits = edits((String) v[0], (String) v[1]);
                    return v.length > 2 && edits > (Long) v[2] ? -1L : edits;
                });
            default -> null;
        };
    }

    private static String translate(String text, String from, String to) {
        Map<Integer, String> replacements = new HashMap<>();
        PrimitiveIterator.OfInt targets = to.codePoints().iterator();
        from.codePoints()
                .forEach(point -> replacements.putIfAbsent(
                        point, targets.hasNext() ? Character.toString(targets.nextInt()) : ""));
        StringBuilder out = new StringBuilder();
        text.codePoints().forEach(point -> {
            String replacement = replacements.get(point);
            Text.checkLength((replacement == null ? out.appendCodePoint(point) : out.append(replacement)).length());
        });
        return out.toString();
    }

    private static Expr mask(Arguments given) {
        int[] masks = IntStream.range(1, 5).map(at -> maskOf(given, at)).toArray();
        List<Expr> all = Coercion.allTo(STRING, given.all());
        CallBody body = CallBody.of(all.get(0), text -> {
            StringBuilder out = new StringBuilder();
            ((String) text).codePoints().forEach(point -> {
                int mask = switch (Character.getType(point)) {
                    case Character.UPPERCASE_LETTER -> masks[0];
                    case Character.LOWERCASE_LETTER -> masks[1];
                    case Character.DECIMAL_DIGIT_NUMBER -> masks[2];
                    default -> masks[3];
                };
                Text.checkLength(
                        out.appendCodePoint(mask == KEEP ? point : mask).length());
            });
            return out.toString();
        });
        return Call.of(Op.NULL_IF_FIRST_IS, STRING, all, CallSyntax.function(given.name(), all.size()), body);
    }

    private static int maskOf(Arguments given, int at) {
        if (Constant.isNull(given.get(at))) {
            return KEEP;
        }
        String mask = given.literal(at, "'*'");
        if (Text.length(mask) != 1) {
            throw new ArgumentError(
                    "a mask is one character, not " + CallSyntax.quoted(mask),
                    "write one such as '*', or NULL to keep those characters");
        }
        return mask.codePointAt(0);
    }

    private static boolean passesLuhnCheck(String digits) {
        int sum = 0;
        for (int i = 0; i < digits.length(); i++) {
            int digit = Character.digit(digits.charAt(digits.length() - 1 - i), 10);
            if (digit < 0) {
                return false;
            }
            int weighted = i % 2 == 0 ? digit : 2 * digit;
            sum = (sum + weighted / 10 + weighted) % 10;
        }
        return !digits.isEmpty() && sum == 0;
    }

    /** Text that does not start with a Latin letter is its own code. */
    private static String soundex(String text) {
        if (text.isEmpty() || letterIndex(text.charAt(0)) < 0) {
            return text;
        }
        StringBuilder code = new StringBuilder().append(Character.toUpperCase(text.charAt(0)));
        char last = SOUNDS.charAt(letterIndex(text.charAt(0)));
        for (int i = 1; i < text.length() && code.length() < 4; i++) {
            int letter = letterIndex(text.charAt(i));
            char sound = letter < 0 ? '0' : SOUNDS.charAt(letter);
            if (sound != '-') {
                code.append(sound == '0' || sound == last ? "" : String.valueOf(sound));
                last = sound;
            }
        }
        return code + "0".repeat(4 - code.length());
    }

    private static int letterIndex(char c) {
        return c >= 'a' && c <= 'z' ? c - 'a' : c >= 'A' && c <= 'Z' ? c - 'A' : -1;
    }

    private static long edits(String first, String second) {
        new MatchBudget(first.length() > second.length() ? first : second)
                .spend((long) first.length() * second.length());
        int[] across =
                (first.length() > second.length() ? second : first).codePoints().toArray();
        int[] costs = IntStream.rangeClosed(0, across.length).toArray();
        (first.length() > second.length() ? first : second).codePoints().forEach(point -> {
            int diagonal = costs[0]++;
            for (int i = 1; i <= across.length; i++) {
                int replaced = diagonal + (across[i - 1] == point ? 0 : 1);
                diagonal = costs[i];
                costs[i] = Math.min(replaced, Math.min(costs[i], costs[i - 1]) + 1);
            }
        });
        return costs[across.length];
    }
}
