package dev.tenon.engine.timeline;

import dev.tenon.state.Backend;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs each test in memory, on disk and on each server. */
@ParameterizedClass
@EnumSource(Backend.class)
abstract class OnBothStores {
    @Parameter
    Backend backend;

    Timeline timeline(String file) {
        return Timeline.on(backend, file);
    }
}
