package dev.tenon.engine.decode;

import java.util.Optional;
import java.util.regex.Pattern;

/** What stands between a number's whole part and its fraction. The other mark may group its thousands. */
public enum DecimalMark {
    POINT('.', ','),
    COMMA(',', '.');

    private static final int LONGEST = 2000;

    private static final Pattern ACCOUNTING = Pattern.compile("^(?:\\((\\d[^()]*)\\)|(\\d.*)-)$");
    private static final Pattern AMBIGUOUS = Pattern.compile("[-+\u2212]?[1-9]\\d{0,2}[.,]\\d{3}(?:[eE][-+]?\\d+)?");

    private final char mark;
    private final Pattern spelling;

    DecimalMark(char mark, char grouping) {
        this.mark = mark;
        String group = "[" + grouping + " '\u2019\u00a0\u202f]";
        String lakhs = "|[1-9]\\d?(?:,\\d\\d){1,20},\\d{3}";
        String whole = "\\d*|[1-9]\\d{0,2}(?:" + group + "\\d{3}){1,20}" + (mark == '.' ? lakhs : "");
        this.spelling =
                Pattern.compile("[-+\u2212]?(?=.?\\d)(?:" + whole + ")(?:[" + mark + "]\\d*)?(?:[eE][-+]?\\d+)?");
    }

    /** The mark that this number must have been written with, if only one of them fits it. */
    public static Optional<DecimalMark> shownBy(String text) {
        boolean point = POINT.fits(text);
        return point == COMMA.fits(text) ? Optional.empty() : Optional.of(point ? POINT : COMMA);
    }

    /** Returns whether this number's separator could be a decimal mark or group thousands, as in 1.234. */
    public static boolean isAmbiguous(String text) {
        return AMBIGUOUS.matcher(text).matches();
    }

    /** Turns East Asian full-width characters into ASCII, and an accountant's (12.25) or 12.25- into -12.25. */
    public static String unadorned(String text) {
        if (NumberSyntax.isPlain(text)) {
            return text;
        }
        char[] chars = text.toCharArray();
        for (int i = 0; i < chars.length; i++) {
            if (chars[i] >= '\uff01' && chars[i] <= '\uff5e') {
                chars[i] = (char) (chars[i] - '\uff01' + '!');
            }
        }
        return ACCOUNTING.matcher(new String(chars)).replaceFirst("-$1$2");
    }

    boolean fits(String text) {
        return text.length() <= LONGEST && spelling.matcher(text).matches();
    }

    /** A number that {@link #fits}, with a point and no grouping. */
    String plain(String text) {
        StringBuilder plain = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == mark) {
                plain.append('.');
            } else if (c == '\u2212') {
                plain.append('-');
            } else if (c == '-' || c == '+' || Character.isLetterOrDigit(c)) {
                plain.append(c);
            }
        }
        return plain.toString();
    }
}
