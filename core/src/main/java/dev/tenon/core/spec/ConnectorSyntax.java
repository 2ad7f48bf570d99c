package dev.tenon.core.spec;

import dev.tenon.core.plan.Plan;
import java.util.Optional;

/** How a connector is written in a pipeline file. It has the part for {@code from}, that for {@code to}, or both. */
public interface ConnectorSyntax {
    /** Returns a valid placeholder for a key that a variable sets, so the file can be checked without it. */
    default Optional<String> standIn(String key, String variable) {
        return Optional.empty();
    }

    /** Whether a key names a folder, which all replicas of a deployment must then share. */
    default boolean isSharedFolder(String key) {
        return false;
    }

    /** Reads what is under the connector's name in a {@code from}. */
    interface OfSource extends ConnectorSyntax {
        /** The kind of all its sources, for a deployment whose settings are not known yet. */
        SourceKind kind();

        From parseFrom(Setting settings);
    }

    /** Reads what is under the connector's name in a {@code to}. */
    interface OfSink extends ConnectorSyntax {
        To parseTo(Setting settings, Plan plan);
    }
}
