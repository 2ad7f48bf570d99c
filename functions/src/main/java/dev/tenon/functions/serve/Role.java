package dev.tenon.functions.serve;

import dev.tenon.tools.cli.Failure;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The part of the work that a process does. */
enum Role {
    /** Takes events and ticks, reads the databases, and has a timer. */
    ALL,
    /** Takes events and ticks, and has no timer. */
    JOIN,
    /** Takes only ticks, and has a timer. */
    COORDINATOR,
    /** Reads the databases, and has no timer. */
    CDC;

    static Role parse(String word) {
        for (Role role : values()) {
            if (role.word().equals(word)) {
                return role;
            }
        }
        throw Failure.wrongCall("there is no --role " + word + ": choose one of "
                + Stream.of(values()).map(Role::word).collect(Collectors.joining(", ")));
    }

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean takesRows() {
        return this == ALL || this == JOIN;
    }

    boolean readsDatabases() {
        return this == ALL || this == CDC;
    }

    boolean hasTimer() {
        return this == ALL || this == COORDINATOR;
    }
}
