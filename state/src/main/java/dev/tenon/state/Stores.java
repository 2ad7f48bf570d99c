package dev.tenon.state;

import java.util.List;
import java.util.Map;

/** A place that holds the state of any number of pipelines. */
public interface Stores extends AutoCloseable {
    Store of(String pipelineName);

    /** The state versions of these pipelines, in as few round trips as can be. Those that cannot be had at once are left out. */
    Map<String, Long> stateVersions(List<String> pipelineNames);

    /** Throws a {@link dev.tenon.state.Refusal} if it cannot be reached, or could drop state. */
    void check();

    /** The bytes that one pipeline may keep, where the user has set no limit. It never blocks. */
    default long defaultStateLimit(int shards) {
        return Long.MAX_VALUE;
    }

    @Override
    void close();
}
