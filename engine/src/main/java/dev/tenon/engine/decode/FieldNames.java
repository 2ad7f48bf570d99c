package dev.tenon.engine.decode;

import java.text.Normalizer;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Compares the names that people type. */
public final class FieldNames {
    /** A regular expression for one character that does not count in a name. */
    public static final String SEPARATOR = "[\\s\\h_\\-\\p{Cf}]";

    private static final int LONGEST_COMPARED = 100;
    private static final Pattern NOISE = Pattern.compile(SEPARATOR + "+");

    private FieldNames() {}

    /** What is left of a name without its case, spaces, hyphens and underscores. */
    public static String essence(String name) {
        return NOISE.matcher(Normalizer.normalize(name, Normalizer.Form.NFKC))
                .replaceAll("")
                .toLowerCase(Locale.ROOT);
    }

    /** Whether two names differ only in case, spaces, hyphens and underscores. */
    public static boolean match(String name, String other) {
        if (name.equalsIgnoreCase(other)) {
            return true;
        }
        String essence = essence(name);
        return !essence.isEmpty() && essence.equals(essence(other));
    }

    /** The candidate that a name means: the exact one, else one that differs in case, else any that matches. */
    public static Optional<String> meant(String wanted, Collection<String> candidates) {
        return Stream.<Predicate<String>>of(wanted::equals, wanted::equalsIgnoreCase, name -> match(name, wanted))
                .map(fits -> candidates.stream().filter(fits).findFirst())
                .flatMap(Optional::stream)
                .findFirst();
    }

    /** The candidate that is most like the wanted name, if any is like it. */
    public static Optional<String> nearest(String wanted, Collection<String> candidates) {
        String target = essence(wanted);
        return candidates.stream()
                .filter(candidate -> !essence(candidate).isEmpty() && candidate.length() <= LONGEST_COMPARED)
                .filter(candidate -> isLike(target, essence(candidate)))
                .min(Comparator.comparingInt(candidate -> edits(target, essence(candidate))));
    }

    /** Whether at most a third of the letters differ, which is closer than {@link #nearest} asks. */
    static boolean isSlipFor(String name, String other) {
        String wanted = essence(name);
        return other.length() <= LONGEST_COMPARED && edits(wanted, essence(other)) <= wanted.length() / 3;
    }

    private static boolean isLike(String a, String b) {
        return a.contains(b) || b.contains(a) || edits(a, b) <= (Math.max(a.length(), b.length()) + 1) / 2;
    }

    private static int edits(String a, String b) {
        int[] above = IntStream.rangeClosed(0, b.length()).toArray();
        for (int i = 1; i <= a.length(); i++) {
            int[] row = new int[b.length() + 1];
            row[0] = i;
            for (int j = 1; j <= b.length(); j++) {
                int replace = above[j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                row[j] = Math.min(replace, Math.min(above[j], row[j - 1]) + 1);
            }
            above = row;
        }
        return above[b.length()];
    }
}
