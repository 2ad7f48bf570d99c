package dev.tenon.core.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {
    @ParameterizedTest
    @CsvSource({
        "500ms, PT0.5S, 500ms, 500 milliseconds",
        "30 minutes, PT30M, 30m, 30 minutes",
        "1.5h, PT1H30M, 1h30m, 1 hour 30 minutes",
        "1 Hour 30 min, PT1H30M, 1h30m, 1 hour 30 minutes",
        "1w, P7D, 7d, 7 days",
        "1us, PT0.000001S, 1us, 1 microsecond",
        "0, PT0S, 0s, 0 seconds"
    })
    void readsAndPrints(String text, Duration duration, String brief, String spelt) {
        assertThat(Durations.parse(text)).contains(duration);
        assertThat(Durations.format(duration)).isEqualTo(brief);
        assertThat(Durations.spell(duration)).isEqualTo(spelt);
        assertThat(Durations.parse(brief)).contains(duration);
        assertThat(Durations.parse(spelt)).contains(duration);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "5", "s", "-5s", "1 month", "5s 3", "0.5us", "36526d", "999999999999999999w", "1,5s"})
    void refusesWhatIsNoDuration(String text) {
        assertThat(Durations.parse(text)).isEmpty();
    }
}
