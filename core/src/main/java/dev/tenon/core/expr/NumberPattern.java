package dev.tenon.core.expr;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A pattern of TO_CHAR and TO_NUMBER, such as {@code $9,990.00S}, with the meaning that Spark gives it. */
final class NumberPattern {
    static final String EXAMPLE = "'$9,990.00S'";

    private static final Pattern PARTS =
            Pattern.compile("(MI|S)?(\\$?)((?:[09]++(?:,[09]++)*+)?)(\\.[09]*+)?(PR|MI|S)?");
    private static final Pattern NUMBER = Pattern.compile("([<+-]?)(\\$?)([0-9,\\s]*+)(\\.[0-9\\s]*+)?([>+-]?)");
    private static final int MAX_LENGTH = 100;

    private final String signBefore;
    private final String currency;
    /** The digits before the point, between their commas. A group that starts with 0 is filled with zeros. */
    private final String[] groups;

    private final boolean hasPoint;
    private final int scale;
    private final String signAfter;

    NumberPattern(String pattern) {
        Matcher parts =
                PARTS.matcher(pattern.toUpperCase(Locale.ROOT).replace('G', ',').replace('D', '.'));
        if (pattern.length() > MAX_LENGTH
                || !parts.matches()
                || (parts.group(1) != null && parts.group(5) != null)
                || !(pattern.contains("0") || pattern.contains("9"))) {
            throw new ArgumentError(
                    CallSyntax.quoted(pattern) + " is not a pattern for numbers",
                    "write 0 or 9 for each digit, and at most one of S, MI and PR for the sign: " + EXAMPLE);
        }
        signBefore = Objects.toString(parts.group(1), "");
        currency = parts.group(2);
        groups = parts.group(3).split(",", -1);
        hasPoint = parts.group(4) != null;
        scale = hasPoint ? parts.group(4).length() - 1 : 0;
        signAfter = Objects.toString(parts.group(5), "");
    }

    BigDecimal parse(String text) {
        Matcher parts = NUMBER.matcher(text);
        if (!parts.matches()) {
            throw new EvaluationFailure();
        }
        String whole = parts.group(3).replaceAll("\\s", "");
        String fraction = Objects.toString(parts.group(4), "").replaceAll("[.\\s]", "");
        boolean bracketed = parts.group(1).equals("<") && parts.group(5).equals(">") && signAfter.equals("PR");
        if (!(bracketed || (allows(signBefore, parts.group(1)) && allows(signAfter, parts.group(5))))
                || !parts.group(2).equals(currency)
                || (parts.group(4) != null && !hasPoint)
                || fraction.length() > scale
                || !fitsGroups(whole.split(",", groups.length + 1))) {
            throw new EvaluationFailure();
        }
        BigDecimal value =
                new BigDecimal(whole.replace(",", "") + "." + fraction + "0".repeat(scale - fraction.length()));
        return bracketed || parts.group(1).equals("-") || parts.group(5).equals("-") ? value.negate() : value;
    }

    private static boolean allows(String pattern, String sign) {
        return sign.isEmpty()
                || (sign.equals("-") && pattern.equals("MI"))
                || ((sign.equals("-") || sign.equals("+")) && pattern.equals("S"));
    }

    private boolean fitsGroups(String[] written) {
        int missing = groups.length - written.length;
        for (int i = 0; i < groups.length; i++) {
            int digits = i < missing ? 0 : written[i - missing].length();
            if (groups[i].startsWith("0") ? digits != groups[i].length() : digits > groups[i].length()) {
                return false;
            }
        }
        return missing >= 0;
    }

    /** A number that has too many digits on either side of its point is printed as hash signs. */
    String print(BigDecimal number) {
        BigDecimal size = Numbers.bounded(number).abs();
        String whole =
                size.compareTo(BigDecimal.ONE) < 0 ? "" : size.toBigInteger().toString();
        int width = String.join("", groups).length();
        boolean fits = whole.length() <= width && size.stripTrailingZeros().scale() <= scale;
        String digits = grouped(fits ? " ".repeat(width - whole.length()) + whole : "#".repeat(width));
        if (hasPoint) {
            String exact = fits ? size.setScale(scale, RoundingMode.UNNECESSARY).toPlainString() : "#".repeat(scale);
            digits = (digits.endsWith(" ") ? digits.substring(0, digits.length() - 1) + "0" : digits)
                    + (scale == 0 ? " " : "." + exact.substring(exact.length() - scale));
        }
        boolean negative = number.signum() < 0;
        String body = currency + digits;
        String before = signAfter.equals("PR") ? (negative ? "<" : "") : sign(signBefore, negative);
        String after = signAfter.equals("PR") ? (negative ? ">" : "  ") : sign(signAfter, negative);
        // A sign stands next to the number, inside its padding.
        int start = body.length() - body.stripLeading().length();
        int end = Math.max(start, body.stripTrailing().length());
        return body.substring(0, start) + before + body.substring(start, end) + after + body.substring(end);
    }

    private String grouped(String digits) {
        StringBuilder out = new StringBuilder();
        int at = 0;
        for (String group : groups) {
            if (at > 0) {
                out.append(Character.isDigit(out.charAt(out.length() - 1)) ? ',' : ' ');
            }
            String part = digits.substring(at, at + group.length());
            out.append(group.startsWith("0") ? part.replace(' ', '0') : part);
            at += group.length();
        }
        return out.toString();
    }

    private static String sign(String pattern, boolean negative) {
        return pattern.isEmpty() ? "" : negative ? "-" : pattern.equals("S") ? "+" : " ";
    }
}
