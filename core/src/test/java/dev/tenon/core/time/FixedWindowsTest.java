package dev.tenon.core.time;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FixedWindowsTest {
    private static final long HOUR = 3_600_000_000L;
    private static final ZoneId PARIS = ZoneId.of("Europe/Paris");

    @Test
    void aDayRunsFromMidnightToMidnightThroughClockChanges() {
        FixedWindows days = FixedWindows.hopping(24 * HOUR, 24 * HOUR, 0, PARIS);
        assertThat(days.after(at("2024-03-31T12:00"))).isEqualTo(window("2024-03-30T23:00", "2024-03-31T22:00"));
        assertThat(days.after(at("2024-10-27T22:30"))).isEqualTo(window("2024-10-26T22:00", "2024-10-27T23:00"));
        assertThat(days.longestMicros()).isEqualTo(25 * HOUR);
    }

    @Test
    void aDayWhoseMidnightIsSkippedStartsWhenTheClocksJump() {
        FixedWindows days = FixedWindows.hopping(24 * HOUR, 24 * HOUR, 0, ZoneId.of("America/Sao_Paulo"));
        assertThat(days.after(at("2018-11-04T12:00"))).isEqualTo(window("2018-11-04T03:00", "2018-11-05T02:00"));
    }

    @Test
    void hoursKeepTheirLengthAndFollowAZonesOddOffset() {
        assertThat(FixedWindows.hopping(HOUR, HOUR, 0, PARIS).after(at("2024-10-27T01:30")))
                .isEqualTo(window("2024-10-27T01:00", "2024-10-27T02:00"));
        assertThat(FixedWindows.hopping(HOUR, HOUR, 0, ZoneId.of("Asia/Kolkata"))
                        .after(at("2024-01-01T00:00")))
                .isEqualTo(window("2023-12-31T23:30", "2024-01-01T00:30"));
    }

    @Test
    void aCumulatingDayOfTwentyFiveHoursHasAsManySteps() {
        assertThat(windowsOf(FixedWindows.cumulating(24 * HOUR, HOUR, 0, PARIS), at("2024-10-26T22:00")))
                .hasSize(25)
                .endsWith(window("2024-10-26T22:00", "2024-10-27T23:00"));
    }

    @Test
    void windowsBeforeTheEpochAndWithAnOffsetAreAlignedToo() {
        assertThat(windowsOf(FixedWindows.hopping(6, 4, -1, ZoneOffset.UTC), -4))
                .containsExactly(new Window(-9, -3), new Window(-5, 1));
    }

    @Test
    void allTimesOfASliceAreInTheSameWindowsWhateverTheClocksDo() {
        long minute = HOUR / 60;
        for (FixedWindows windows : List.of(
                FixedWindows.hopping(50 * minute, 7 * minute, 0, PARIS),
                FixedWindows.hopping(2 * HOUR, 2 * HOUR, 30 * minute, PARIS),
                FixedWindows.cumulating(6 * HOUR, 45 * minute, 0, PARIS))) {
            for (long midnight : new long[] {at("2024-03-30T22:00"), at("2024-10-26T22:00")}) {
                for (long time = midnight; time < midnight + 6 * HOUR; time += minute) {
                    assertThat(windowsOf(windows, time))
                            .isNotEmpty()
                            .isEqualTo(windowsOf(windows, windows.sliceOf(time)))
                            .allSatisfy(window -> assertThat(window.end() - window.start())
                                    .isBetween(windows.shortestMicros(), windows.longestMicros()));
                }
            }
        }
    }

    private static List<Window> windowsOf(FixedWindows windows, long time) {
        return Stream.iterate(
                        windows.after(time), window -> window.start() <= time, window -> windows.after(window.end()))
                .toList();
    }

    private static Window window(String start, String end) {
        return new Window(at(start), at(end));
    }

    private static long at(String utc) {
        return LocalDateTime.parse(utc).toEpochSecond(ZoneOffset.UTC) * 1_000_000;
    }
}
