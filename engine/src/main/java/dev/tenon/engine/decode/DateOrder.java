package dev.tenon.engine.decode;

import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How to read a date that ends in its year, such as 03/04/2024. */
public enum DateOrder {
    DAY_FIRST,
    MONTH_FIRST;

    private static final int MONTHS = 12;
    private static final Pattern YEAR_LAST = Pattern.compile("(\\d{1,2})([-/])(\\d{1,2})\\2(\\d{4})(\\D.*)?");

    /** The order that this date must have been written in, if only one of them fits it. */
    public static Optional<DateOrder> shownBy(String text) {
        Matcher parts = YEAR_LAST.matcher(text);
        if (!parts.matches()) {
            return Optional.empty();
        }
        boolean dayFirst = Integer.parseInt(parts.group(1)) > MONTHS;
        boolean monthFirst = Integer.parseInt(parts.group(3)) > MONTHS;
        return dayFirst == monthFirst ? Optional.empty() : Optional.of(dayFirst ? DAY_FIRST : MONTH_FIRST);
    }

    /** The same text with its date as year, month and day; unchanged if its date does not end in the year. */
    String yearFirst(String text) {
        return YEAR_LAST.matcher(text).replaceFirst(this == DAY_FIRST ? "$4-$3-$1$5" : "$4-$1-$3$5");
    }

    /** The {@code format} that reads a text like this one in this order. */
    String format(String text) {
        Matcher parts = YEAR_LAST.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException(text);
        }
        boolean padded = parts.group(1).length() == 2 && parts.group(3).length() == 2;
        String day = padded ? "dd" : "d";
        String month = padded ? "MM" : "M";
        String date =
                String.join(parts.group(2), this == DAY_FIRST ? day : month, this == DAY_FIRST ? month : day, "yyyy");
        String time = Objects.requireNonNullElse(parts.group(5), "");
        boolean halfDays = time.toUpperCase(Locale.ROOT).matches(".*[AP]M.*");
        return date
                + time.replaceFirst("^T", "'T'")
                        .replaceFirst("(?i)[ap]m", "a")
                        .replaceFirst("\\d{1,2}:\\d\\d", halfDays ? "h:mm" : padded ? "HH:mm" : "H:mm")
                        .replaceFirst("(Z|[-+]\\d\\d:\\d\\d)$", "XXX")
                        .replaceFirst(":\\d\\d", ":ss")
                        .replaceAll("\\d", "S");
    }
}
