package dev.tenon.engine.timeline;

import dev.tenon.state.Backend;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs each test in memory, on disk and on each server, and again with the state divided among shards. */
@ParameterizedClass
@CsvSource({"MEMORY, 1", "REDIS, 1", "DISK, 3", "REDIS, 4", "VALKEY, 1", "KVROCKS, 2"})
abstract class UnshardedAndSharded {
    @Parameter(0)
    Backend backend;

    @Parameter(1)
    int shards;

    Timeline timeline(String file) {
        return Timeline.on(backend, "shards: " + shards + "\n" + file);
    }
}
