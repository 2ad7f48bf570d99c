package dev.tenon.core.expr;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * Rewrites a valid regular expression so that it passes an empty lookahead, a step, wherever it can loop or branch
 * without reading the text. The matches stay the same. {@link MeteredPattern} counts the steps.
 */
final class RegexSteps {
    private static final String STEP = "(?=)";
    private static final int LONG_PATTERN_CHARS = 1000;
    private static final Pattern FLAGS = Pattern.compile("\\(\\?([a-zA-Z]*+)(?:-([a-zA-Z]*+))?([:)])");
    private static final Pattern LOOKBEHIND = Pattern.compile("\\(\\?<[=!]");
    private static final Pattern OTHER_GROUP = Pattern.compile("\\(\\?[=!>]");
    private static final Pattern CAPTURING_GROUP = Pattern.compile("\\((?:\\?<\\w++>)?");
    private static final Pattern BACK_REFERENCE = Pattern.compile("\\\\[1-9][0-9]*+");
    private static final Pattern MAY_READ_NOTHING = Pattern.compile("[$^]|\\\\(?:b\\{g}|[AbBGzZ]|k<\\w++>)");
    private static final Pattern QUANTIFIER = Pattern.compile("(?:[?*+]|\\{[^}]*+})[?+]?");
    private static final Pattern CHARACTER =
            Pattern.compile("(?s)(?:\\\\u....)++|\\\\(?:[pPxN]\\{[^}]*+}|[cpP].|x..|0[0-7]++|.)|.");
    private static final Pattern CLASS_START = Pattern.compile("\\[\\^?]?");
    private static final Pattern COMMENT = Pattern.compile("\\s++|#.*+");
    private static final Pattern ESCAPE = Pattern.compile("(?s)\\\\Q(.*?)(?:\\\\E|\\z)|\\\\.");

    /** A group that is still open. {@code comments} says whether the flag x applies again after it. */
    private record OpenGroup(String closing, boolean comments) {}

    private final String regex;
    private final Matcher piece;
    private final StringBuilder out = new StringBuilder();
    private final Deque<OpenGroup> open = new ArrayDeque<>();
    private boolean comments;
    private boolean followsAtom;
    private boolean startsBranch;
    private int capturingGroups;
    private int at;

    private RegexSteps(String regex) {
        this.regex = regex;
        this.piece = CHARACTER.matcher(regex);
    }

    static String add(String regex) {
        return new RegexSteps(withoutQuotations(regex)).copyAll();
    }

    /** Spells each character between {@code \Q} and {@code \E} by its number. */
    private static String withoutQuotations(String regex) {
        return ESCAPE.matcher(regex).replaceAll(escape -> {
            if (escape.group(1) == null) {
                return Matcher.quoteReplacement(escape.group());
            }
            StringBuilder numbered = new StringBuilder();
            escape.group(1).codePoints().forEach(point -> numbered.append("\\\\x{%x}".formatted(point)));
            return numbered.toString();
        });
    }

    private String copyAll() {
        if (regex.startsWith("^") && !isOptional(1)) {
            // Java tries a pattern that starts with a bare ^ at the start of the text only.
            out.append(regex.charAt(at++));
            followsAtom = true;
        } else if (regex.length() > LONG_PATTERN_CHARS) {
            // For a literal at the start, Java builds a table that costs the square of its length.
            out.append(STEP);
        }
        while (at < regex.length()) {
            if (comments && take(COMMENT)) {
                out.append(piece.group());
            } else {
                copyPiece();
            }
        }
        return out.toString();
    }

    private void copyPiece() {
        int start = out.length();
        boolean needsStep = startsBranch;
        boolean isRepeatable = followsAtom;
        startsBranch = false;
        followsAtom = false;
        if (take(QUANTIFIER)) {
            // Java reads a count that follows no atom, such as the second in a{2}{3}, as a repeat of nothing.
            boolean repeatsNothing = !isRepeatable && piece.group().startsWith("{");
            out.append(repeatsNothing ? "(?:" + STEP + ")" : "").append(piece.group());
        } else if (!copyStructure()) {
            boolean reads = copyAtom();
            // A step takes stack in each round of a loop, so a branch that has to read a character gets none.
            needsStep &= !reads || comments || isOptional(at);
            followsAtom = true;
        }
        if (needsStep) {
            out.insert(start, STEP);
        }
    }

    /** Copies a parenthesis or a bar, if one comes next. */
    private boolean copyStructure() {
        if (take(FLAGS)) {
            if (piece.group(1).contains("c")) {
                // Canonical equivalence normalises the text again and again, which no step would count.
                throw new PatternSyntaxException("The flag c is not supported", regex, at);
            }
            if (piece.group(3).equals(":")) {
                openGroup("", ")");
            } else {
                out.append(piece.group());
            }
            boolean cleared = piece.group(2) != null && piece.group(2).contains("x");
            comments = (comments || piece.group(1).contains("x")) && !cleared;
        } else if (take(LOOKBEHIND)) {
            // Near the start of the text, Java does not enter a lookbehind at all.
            openGroup("(?:" + STEP, "))");
        } else if (take(OTHER_GROUP)) {
            openGroup("", ")");
        } else if (take(CAPTURING_GROUP)) {
            capturingGroups++;
            openGroup("", ")");
        } else if (regex.charAt(at) == '|') {
            out.append(regex.charAt(at++));
            startsBranch = true;
        } else if (regex.charAt(at) == ')' && !open.isEmpty()) {
            at++;
            OpenGroup group = open.pop();
            out.append(group.closing());
            comments = group.comments();
            followsAtom = true;
        } else {
            return false;
        }
        return true;
    }

    private void openGroup(String before, String closing) {
        open.push(new OpenGroup(closing, comments));
        out.append(before).append(piece.group());
        startsBranch = true;
    }

    /** Returns whether it matches only by reading the text. */
    private boolean copyAtom() {
        int start = at;
        if (take(BACK_REFERENCE)) {
            // Java reads \12 as group 1 and the character 2, unless twelve groups have been opened.
            int end = at;
            at = start + 2;
            while (at < end && Long.parseLong(regex, start + 1, at + 1, 10) <= capturingGroups) {
                at++;
            }
        } else if (!take(MAY_READ_NOTHING)) {
            skipCharacterOrClass();
            out.append(regex, start, at);
            return true;
        }
        out.append("(?:").append(STEP).append(regex, start, at).append(')');
        return false;
    }

    private void skipCharacterOrClass() {
        int depth = 0;
        do {
            if (take(CLASS_START)) {
                depth++;
            } else if (!(comments && take(COMMENT))
                    && take(CHARACTER)
                    && piece.group().equals("]")) {
                depth--;
            }
        } while (depth > 0 && at < regex.length());
    }

    /** Whether what ends here has a quantifier that may let it match nothing. */
    private boolean isOptional(int index) {
        return index < regex.length() && "?*{".indexOf(regex.charAt(index)) >= 0;
    }

    private boolean take(Pattern kind) {
        boolean found = piece.usePattern(kind).region(at, regex.length()).lookingAt();
        at = found ? piece.end() : at;
        return found;
    }
}
