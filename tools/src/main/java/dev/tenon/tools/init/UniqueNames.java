package dev.tenon.tools.init;

import java.util.Set;
import java.util.TreeSet;

/** Hands out names that differ even when case is ignored. */
final class UniqueNames {
    private final Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    boolean isTaken(String name) {
        return taken.contains(name);
    }

    String take(String wanted) {
        String name = wanted;
        for (int number = 2; !taken.add(name); number++) {
            name = wanted + number;
        }
        return name;
    }
}
