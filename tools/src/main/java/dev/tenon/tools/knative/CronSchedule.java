package dev.tenon.tools.knative;

import dev.tenon.tools.cli.Failure;
import java.time.Duration;
import java.time.LocalDate;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A CronJob's schedule, in UTC, with the longest time between two of its runs. */
record CronSchedule(String text, Duration longestGap) {
    private static final Map<String, String> MACROS = Map.of(
            "@hourly", "0 * * * *",
            "@daily", "0 0 * * *",
            "@midnight", "0 0 * * *",
            "@weekly", "0 0 * * 0",
            "@monthly", "0 0 1 * *",
            "@yearly", "0 0 1 1 *",
            "@annually", "0 0 1 1 *");
    private static final Pattern RANGE = Pattern.compile("(?:[*?]|(\\w{1,3})(?:-(\\w{1,3}))?)(?:/([1-9]\\d{0,2}))?");
    private static final int MINUTES_IN_A_DAY = 24 * 60;

    /** Weekdays and leap years repeat after so many years. */
    private static final int CYCLE_YEARS = 28;

    private record Field(String name, int least, int most, List<String> words) {
        static final List<Field> ALL = List.of(
                new Field("minute", 0, 59, List.of()),
                new Field("hour", 0, 23, List.of()),
                new Field("day", 1, 31, List.of()),
                new Field("month", 1, 12, List.of("jan feb mar apr may jun jul aug sep oct nov dec".split(" "))),
                new Field("weekday", 0, 6, List.of("sun mon tue wed thu fri sat".split(" "))));

        BitSet parse(String text) {
            BitSet values = new BitSet();
            for (String part : text.split(",", -1)) {
                Matcher range = RANGE.matcher(part);
                if (!range.matches()) {
                    throw misfit(text);
                }
                int first = range.group(1) == null ? least : number(range.group(1));
                boolean isOpen = range.group(1) == null || range.group(3) != null;
                int last = range.group(2) != null ? number(range.group(2)) : isOpen ? most : first;
                if (first < least || last > most || first > last) {
                    throw misfit(text);
                }
                int step = range.group(3) == null ? 1 : Integer.parseInt(range.group(3));
                for (int value = first; value <= last; value += step) {
                    values.set(value);
                }
            }
            return values;
        }

        /** Parses a number or a name. An unknown name gives a value below the field's minimum. */
        private int number(String word) {
            return word.matches("\\d+") ? Integer.parseInt(word) : least + words.indexOf(word.toLowerCase(Locale.ROOT));
        }

        private Failure misfit(String text) {
            return Failure.wrongCall(
                    "--schedule: the %s cannot be %s: write *, a number from %d to %d, a range, a list or a step, as in */5"
                            .formatted(name, text, least, most));
        }
    }

    static CronSchedule parse(String written) {
        String text = written.strip().replaceAll("\\s+", " ");
        String[] fields = MACROS.getOrDefault(text, text).split(" ", -1);
        if (fields.length != Field.ALL.size()) {
            throw Failure.wrongCall(
                    "--schedule needs a minute, hour, day, month and weekday: write, in quotes, one such as '0 * * * *', or @hourly");
        }
        List<BitSet> sets = Field.ALL.stream()
                .map(field -> field.parse(fields[Field.ALL.indexOf(field)]))
                .toList();
        BitSet times = new BitSet();
        sets.get(1).stream().forEach(hour -> sets.get(0).stream().forEach(minute -> times.set(60 * hour + minute)));
        // In cron, if both the day and the weekday are restricted, a date needs to match only one of them.
        boolean needsBoth = isAny(fields[2]) || isAny(fields[4]);
        BitSet days = new BitSet();
        LocalDate start = LocalDate.of(2001, 1, 1);
        start.datesUntil(start.plusYears(CYCLE_YEARS)).forEach(date -> {
            boolean isDay = sets.get(2).get(date.getDayOfMonth());
            boolean isWeekday = sets.get(4).get(date.getDayOfWeek().getValue() % 7);
            if (sets.get(3).get(date.getMonthValue()) && (needsBoth ? isDay && isWeekday : isDay || isWeekday)) {
                days.set((int) (date.toEpochDay() - start.toEpochDay()));
            }
        });
        if (days.isEmpty()) {
            throw Failure.wrongCall("--schedule never comes: none of its months has such a day");
        }
        long overnight = (long) longestStep(days) * MINUTES_IN_A_DAY - (times.length() - 1 - times.nextSetBit(0));
        return new CronSchedule(text, Duration.ofMinutes(Math.max(overnight, longestStep(times))));
    }

    private static boolean isAny(String field) {
        return field.matches("(.*,)?[*?](/1)?(,.*)?");
    }

    private static int longestStep(BitSet values) {
        int longest = 0;
        for (int at = values.nextSetBit(0); at >= 0; at = values.nextSetBit(at + 1)) {
            longest = Math.max(longest, values.nextSetBit(at + 1) - at);
        }
        return longest;
    }
}
