package dev.tenon.sql.query;

import dev.tenon.core.expr.CallSyntax;
import dev.tenon.sql.EditDistance;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/** Finds things by name, and suggests a name where none matches. */
final class NameLookup {
    private static final int MAX_LISTED = 12;

    private NameLookup() {}

    /** Returns the candidates with exactly this name or, if there are none, those that match it ignoring case. */
    static <T> List<T> matching(String name, Collection<T> candidates, Function<T, String> nameOf) {
        List<T> exact = new ArrayList<>();
        List<T> loose = new ArrayList<>();
        for (T candidate : candidates) {
            String own = nameOf.apply(candidate);
            if (own.equalsIgnoreCase(name)) {
                (own.equals(name) ? exact : loose).add(candidate);
            }
        }
        return exact.isEmpty() ? loose : exact;
    }

    static Optional<String> nearest(String name, Collection<String> known) {
        String nearest = null;
        int least = Math.max(1, Math.min(name.length() / 3, 3)) + 1;
        for (String candidate : known) {
            if (Math.abs(candidate.length() - name.length()) < least) {
                int distance = EditDistance.between(name.toLowerCase(Locale.ROOT), candidate.toLowerCase(Locale.ROOT));
                if (distance < least && distance < name.length()) {
                    least = distance;
                    nearest = candidate;
                }
            }
        }
        return Optional.ofNullable(nearest);
    }

    /** Returns a fix that suggests the nearest name, or else lists the known names. */
    static String suggest(String name, Collection<String> known) {
        if (known.isEmpty()) {
            return "declare it first";
        }
        List<String> listed = known.stream().distinct().map(CallSyntax::name).toList();
        return nearest(name, known)
                .map(near -> "did you mean " + CallSyntax.name(near) + "?")
                .orElse("use one of: " + String.join(", ", listed.subList(0, Math.min(listed.size(), MAX_LISTED)))
                        + (listed.size() > MAX_LISTED ? ", ..." : ""));
    }
}
