package dev.tenon.sql.query;

import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Interval;
import dev.tenon.core.expr.Unit;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the many spellings of a length of time. */
final class Intervals {
    private static final List<Unit> CLOCK_FIELDS = List.of(Unit.DAY, Unit.HOUR, Unit.MINUTE, Unit.SECOND);
    private static final String FIX = "write INTERVAL '30' MINUTE, INTERVAL 1 HOUR 30 MINUTES or INTERVAL '30 minutes'";

    private final int offset;
    private long months;
    private long micros;
    private Unit last = Unit.DAY;

    private Intervals(int offset) {
        this.offset = offset;
    }

    /** The interval that comes next; null, with nothing read, if none does. A column may be named "interval". */
    static @Nullable Interval read(Tokens tokens) {
        if (!tokens.peek().is("INTERVAL") || !(isAmount(tokens.peek(1)) || startsPart(tokens, 1))) {
            return null;
        }
        Intervals sum = new Intervals(tokens.next().offset());
        if (tokens.peek().kind() != Token.Kind.NUMBER && !startsPart(tokens, 0)) {
            return spelt(tokens.next().text(), sum.offset);
        }
        do {
            sum.readPart(tokens);
        } while (startsPart(tokens, 0));
        return sum.total();
    }

    /** Reads text such as {@code 1 hour 30 minutes}. */
    static Interval spelt(String text, int offset) {
        Intervals sum = new Intervals(offset);
        String[] words = text.strip().split("\\s+|(?<=[0-9])(?=[a-zA-Z])", -1);
        int first = words[0].equalsIgnoreCase("interval") ? 1 : 0;
        if (words.length == first || (words.length - first) % 2 != 0) {
            throw sum.unreadable(text);
        }
        for (int i = first; i < words.length; i += 2) {
            sum.add(words[i], Unit.named(words[i + 1]).orElseThrow(() -> sum.unreadable(text)));
        }
        return sum.total();
    }

    /** Returns the sum, with a unit that is fine enough for it. For example, a day and a half is counted in hours. */
    private Interval total() {
        return new Interval(months, micros, last.finer(Unit.largestIn(micros)));
    }

    /** Spark also takes the amount in double quotes. */
    private static boolean isAmount(Token token) {
        return token.kind() == Token.Kind.STRING
                || token.kind() == Token.Kind.NUMBER
                || (token.kind() == Token.Kind.QUOTED_NAME && token.text().matches("[-+]?\\d.*"));
    }

    private static boolean startsPart(Tokens tokens, int ahead) {
        int amount = tokens.peek(ahead).is("-") || tokens.peek(ahead).is("+") ? ahead + 1 : ahead;
        return isAmount(tokens.peek(amount))
                && Unit.named(tokens.peek(amount + 1).key()).isPresent();
    }

    private void readPart(Tokens tokens) {
        boolean negative = !tokens.take("+") && tokens.take("-");
        String written = tokens.next().text().strip();
        String amount = !negative ? written : written.startsWith("-") ? written.substring(1) : "-" + written;
        Unit unit = unit(tokens);
        if (tokens.take("TO")) {
            addFields(amount, unit, unit(tokens));
        } else {
            add(amount, unit);
        }
    }

    /** Reads a unit, and skips a precision as in Flink's {@code DAY(3)}. */
    private static Unit unit(Tokens tokens) {
        Unit unit = Unit.named(tokens.peek().key()).orElseThrow(() -> tokens.expected("a unit of time", FIX));
        tokens.next();
        if (tokens.peek(1).kind() == Token.Kind.NUMBER && tokens.take("(")) {
            tokens.next();
            tokens.expect(")", "DAY(3)");
        }
        return unit;
    }

    /** Adds an interval in the standard form {@code '1 02:30' DAY TO MINUTE}. */
    private void addFields(String text, Unit from, Unit to) {
        String sign = text.startsWith("-") ? "-" : "";
        List<Unit> units = from == Unit.YEAR ? List.of(Unit.YEAR, Unit.MONTH) : CLOCK_FIELDS;
        String[] fields = text.substring(sign.length()).split(from == Unit.YEAR ? "-" : "[ :]", -1);
        int first = units.indexOf(from);
        if (first < 0 || fields.length != units.indexOf(to) - first + 1) {
            throw unreadable(text);
        }
        for (int i = 0; i < fields.length; i++) {
            add(sign + fields[i], units.get(first + i));
        }
    }

    private void add(String amount, Unit unit) {
        if (!amount.matches("[+-]?([0-9]{1,20}(\\.[0-9]{0,20})?|\\.[0-9]{1,20})")) {
            throw unreadable(amount);
        }
        BigDecimal count = new BigDecimal(amount);
        last = last.finer(unit);
        try {
            months = Math.addExact(
                    months, count.multiply(BigDecimal.valueOf(unit.months())).longValueExact());
            micros = Math.addExact(
                    micros, count.multiply(BigDecimal.valueOf(unit.micros())).longValueExact());
        } catch (ArithmeticException e) {
            throw new QueryError(
                    QueryError.Code.SYNTAX,
                    offset,
                    amount + " " + unit + " is too long, or is not a whole number of "
                            + (unit.months() == 0 ? "microseconds" : "months"),
                    FIX);
        }
    }

    private QueryError unreadable(String text) {
        return new QueryError(
                QueryError.Code.SYNTAX, offset, Constant.of(text).sql() + " is not a length of time", FIX);
    }
}
