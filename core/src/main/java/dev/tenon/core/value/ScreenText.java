package dev.tenon.core.value;

import java.util.HexFormat;
import java.util.regex.Pattern;

/** Makes text safe to print on a terminal, and measures its width. */
public final class ScreenText {
    /** Matches control characters other than tab and line feed, and those that change the writing direction. */
    private static final Pattern ACTIVE =
            Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\x{202a}-\\x{202e}\\x{2066}-\\x{2069}&&[^\\t\\n]]");

    private static final Pattern WIDE = Pattern.compile(
            "[\\x{1100}-\\x{115f}\\x{2e80}-\\x{a4cf}\\x{ac00}-\\x{d7a3}\\x{f900}-\\x{faff}\\x{fe30}-\\x{fe6f}"
                    + "\\x{ff00}-\\x{ff60}\\x{ffe0}-\\x{ffe6}\\x{1f300}-\\x{1faff}\\x{20000}-\\x{3fffd}]");
    private static final Pattern UNSPACED = Pattern.compile("[\\p{Mn}\\p{Me}\\p{Cf}]");

    private ScreenText() {}

    /** Escapes the characters that a terminal would act on. It uses JSON's escapes, so JSON keeps its meaning. */
    public static String harmless(String text) {
        return ACTIVE.matcher(text)
                .replaceAll(found ->
                        "\\\\u" + HexFormat.of().toHexDigits(found.group().charAt(0)));
    }

    /** Like {@link #harmless}, and on one line. */
    public static String oneLine(String text) {
        return harmless(text.replace("\n", "\\n").replace("\t", "\\t"));
    }

    /** The columns that a harmless line takes on most terminals. */
    public static int width(String line) {
        return (int) (line.codePointCount(0, line.length())
                + WIDE.matcher(line).results().count()
                - UNSPACED.matcher(line).results().count());
    }
}
