package dev.tenon.engine.timeline;

import dev.tenon.engine.EngineSettings;
import java.time.Duration;

/** Makes an engine's settings from the few that tests vary. */
public final class Settings {
    private Settings() {}

    public static EngineSettings of(
            Duration redeliveryWindow, Duration tickPeriod, long maxStateBytes, long maxOutboxBytes) {
        EngineSettings usual = EngineSettings.DEFAULT;
        return new EngineSettings(
                redeliveryWindow,
                tickPeriod,
                () -> maxStateBytes,
                maxOutboxBytes,
                usual.maxKeyRows(),
                usual.maxDeadLetterBytes(),
                usual.maxResultBytes());
    }
}
