package dev.tenon.state;

import java.util.List;
import java.util.Map;

/** A place that holds the state of any number of pipelines. */
public interface Stores extends AutoCloseable {
    Store of(String pipelineName);

    /**
     * Returns these pipelines' state versions in as few round trips as possible, omitting any not available at once.
     */
    Map<String, Long> stateVersions(List<String> pipelineNames);

    /** Throws a {@link dev.tenon.state.Refusal} if it cannot be reached, or could drop state. */
    void check();

    /** Returns how many bytes one pipeline may keep if the user has set no limit. It never blocks. */
    default long defaultStateLimit(int shards) {
        return Long.MAX_VALUE;
    }

    @Override
    void close();
}
