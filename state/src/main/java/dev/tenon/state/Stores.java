package dev.tenon.state;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A place that holds the state of any number of pipelines. */
public interface Stores extends AutoCloseable {
    Store of(String pipelineName);

    /** Returns these pipelines' state versions in few round trips, omitting any that is not available at once. */
    default Map<String, Long> stateVersions(List<String> pipelineNames) {
        Map<String, Long> stateVersions = new HashMap<>();
        for (String name : pipelineNames) {
            try {
                stateVersions.put(name, of(name).head(0, 0).stateVersion());
            } catch (Refusal failing) {
                // It is left out, so its own tick meets the failure and reports it.
            }
        }
        return stateVersions;
    }

    /** Throws a {@link dev.tenon.state.Refusal} if it cannot be reached, or could drop state. */
    default void check() {}

    /** Returns how many bytes one pipeline may keep if the user has set no limit. It never blocks. */
    default long defaultStateLimit(int shards) {
        return Long.MAX_VALUE;
    }

    @Override
    void close();
}
