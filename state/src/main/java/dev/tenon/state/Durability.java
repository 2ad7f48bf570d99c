package dev.tenon.state;

import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * What Redis must do with a commit before Tenon relies on it.
 *
 * @param minReplicas how many replicas must have it; if empty, one where the server has any
 * @param isEphemeral whether the user accepts a server with neither an append-only file nor a replica
 */
public record Durability(OptionalInt minReplicas, boolean isEphemeral) {
    public static final Durability DEFAULT = new Durability(OptionalInt.empty(), false);

    /** Merges the settings of the URL and the command line. The greater number of replicas wins. */
    Durability and(Durability other) {
        return new Durability(
                IntStream.concat(minReplicas.stream(), other.minReplicas.stream())
                        .max(),
                isEphemeral || other.isEphemeral);
    }
}
