package dev.tenon.engine.connector;

import dev.tenon.core.spec.ConnectorSyntax;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.spec.To;
import dev.tenon.state.Store;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The connector for one kind of sink. Any method may throw a {@link ConnectorError}. */
public interface SinkConnector<T extends To> extends ConnectorSyntax.OfSink {
    SinkWriter writer(T to, SinkSetup setup);

    /** Returns what {@code tenon check} tries. The role is null for the results. */
    default List<Check> checks(T to, Pipeline pipeline, SideSink.@Nullable Role role) {
        return List.of();
    }

    /**
     * Throws, before a pipeline starts, if what the sink already has does not fit this state.
     *
     * @param rereadsInput whether a new state may read again what an earlier one has read
     * @param inputDigest see {@link SinkSetup}
     */
    default void checkState(T to, Pipeline pipeline, Store store, boolean rereadsInput, OptionalLong inputDigest) {}

    /** Its rows, for {@code compare} and {@code refresh}; empty if they cannot be read back. */
    default Optional<ReadableSink> readBack(T to, boolean isArchive) {
        return to instanceof ReadableSink readable ? Optional.of(readable) : Optional.empty();
    }

    /** The place that an argument of {@code tenon compare} names; empty if it is not one of this connector's. */
    default Optional<To> locate(String address) {
        return Optional.empty();
    }
}
