package dev.tenon.core.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimestampsTest {
    @Test
    void agreesWithTheJdkOverAllYears() {
        long seed = Long.getLong("seed", 1);
        SplittableRandom random = new SplittableRandom(seed);
        for (int i = 0; i < 20_000; i++) {
            long grain = List.of(1L, 1000L, 1_000_000L).get(i % 3);
            long micros = random.nextLong(Timestamps.MIN_MICROS, Timestamps.MAX_MICROS) / grain * grain;
            String text = Instant.EPOCH.plus(micros, ChronoUnit.MICROS).toString();
            long day = Math.floorDiv(micros, Timestamps.MICROS_PER_DAY);
            assertThat(Timestamps.print(micros)).as("seed %s", seed).isEqualTo(text);
            assertThat(Timestamps.parse(text, ZoneOffset.UTC))
                    .as("seed %s", seed)
                    .isEqualTo(micros);
            assertThat(Timestamps.parseDate(text.substring(0, 10)))
                    .as("seed %s", seed)
                    .isEqualTo(day);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2024-03-04T15:05:00Z",
                "2024-03-04 15:05:00",
                "2024-03-04t15:05:00z",
                "2024-03-04T15:05",
                "2024-03-04T20:35:00+05:30",
                "2024-03-04T10:05:00-0500",
                "2024-03-04 16:05:00+01",
                "2024-03-04 15:05:00 UTC",
                "2024-03-04 15:05:00.0000009",
                "2024-03-04T16:05:00+01:00[Europe/Paris]",
                "2024-03-04 16:05 Europe/Paris",
                "2024/3/4 15:05",
                "04.03.2024 15:05",
                "4 Mar 2024 15:05",
                "04-MAR-2024 3:05 PM",
                "March 4th, 2024, 3:05pm",
                "Mon, 04 Mar 2024 15:05:00 GMT",
                "Mon Mar  4 15:05:00 UTC 2024",
                "04/Mar/2024:15:05:00 +0000",
                "20240304T150500Z",
                " 2024-03-04T15:05:00Z "
            })
    void readsEverySpellingThatHasOneMeaning(String text) {
        assertThat(Timestamps.parse(text, ZoneOffset.UTC)).isEqualTo(1_709_564_700_000_000L);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "1709564700",
                "03/04/2024",
                "2023-02-29T00:00:00Z",
                "0000-00-00 00:00:00",
                "0000-01-01T00:00:00Z",
                "2024-03-04T24:00:00Z",
                "2024-03-04T15:05:00Zulu",
                "2024-03-04 15:05:00 CST",
                "9999-12-31T23:59:59-01:00",
                "2024-03-04 13:05 PM",
                "2024-03-04T15:05:00."
            })
    void refusesWhatIsNoTimeOrMoreThanOne(String text) {
        assertThat(Timestamps.parse(text, ZoneOffset.UTC)).isNull();
    }

    @Test
    void theDefaultZoneCountsOnlyWhereTheTextNamesNone() {
        ZoneId paris = ZoneId.of("Europe/Paris");
        assertThat(Timestamps.print(Timestamps.parse("2024-07-01 12:00:00", paris)))
                .isEqualTo("2024-07-01T10:00:00Z");
        assertThat(Timestamps.print(Timestamps.parse("2024-01-01", paris))).isEqualTo("2023-12-31T23:00:00Z");
        assertThat(Timestamps.print(Timestamps.parse("2024-07-01 12:00:00Z", paris)))
                .isEqualTo("2024-07-01T12:00:00Z");
    }

    @Test
    void aDateLosesNoTimeOfDay() {
        assertThat(Timestamps.parseDate("1970-01-02T00:00:00+09:00")).isEqualTo(1);
        assertThat(Timestamps.parseDate("1970-01-02T00:00:01Z")).isNull();
    }
}
