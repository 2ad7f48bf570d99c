package dev.tenon.formats.csv;

import dev.tenon.core.spec.Column;
import dev.tenon.core.value.Type;
import dev.tenon.engine.decode.DateOrder;
import dev.tenon.engine.decode.DecimalMark;
import dev.tenon.engine.decode.Notation;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Learns from the values that can be read in only one way how a file writes its numbers and dates. */
public final class NotationEvidence implements Notation {
    /** A decimal mark must be over this many times as common as the other, so that stray values do not decide. */
    private static final int MAJORITY = 10;

    /** How many numbers show each decimal mark, and how many have a point or a comma that could be either. */
    private final class Marks {
        long points;
        long commas;
        long doubtfulPoints;
        long doubtfulCommas;

        void count(Optional<DecimalMark> shown, String text) {
            if (shown.isPresent()) {
                points += shown.get() == DecimalMark.POINT ? 1 : 0;
                commas += shown.get() == DecimalMark.COMMA ? 1 : 0;
            } else if (DecimalMark.isAmbiguous(text)) {
                doubtfulPoints += text.indexOf('.') >= 0 ? 1 : 0;
                doubtfulCommas += text.indexOf(',') >= 0 ? 1 : 0;
            }
        }

        boolean showAny() {
            return points + commas > 0;
        }

        /**
         * Returns the prevailing mark. One that is unusual with the file's separator needs more than a few stray
         * values, because it would turn many ambiguous fractions into thousands.
         */
        Optional<DecimalMark> settled() {
            if (points > MAJORITY * commas && (separator != ';' || MAJORITY * points > doubtfulCommas)) {
                return Optional.of(DecimalMark.POINT);
            }
            return commas > MAJORITY * points && (separator == ';' || MAJORITY * commas > doubtfulPoints)
                    ? Optional.of(DecimalMark.COMMA)
                    : Optional.empty();
        }
    }

    private final char separator;
    private final Set<DateOrder> orders = EnumSet.noneOf(DateOrder.class);
    private final Marks ofFile = new Marks();
    private final Map<String, Marks> ofColumns = new HashMap<>();

    public NotationEvidence(char separator) {
        this.separator = separator;
    }

    public void observe(Column column, String cell) {
        String text = cell.strip();
        Type type = column.type();
        if (type == Type.TIMESTAMP || type == Type.DATE) {
            DateOrder.shownBy(text).ifPresent(orders::add);
        } else if (type == Type.LONG || type == Type.DOUBLE || type == Type.DECIMAL) {
            String number = DecimalMark.unadorned(text);
            if (number.indexOf('.') >= 0 || number.indexOf(',') >= 0) {
                Optional<DecimalMark> shown = DecimalMark.shownBy(number);
                ofFile.count(shown, number);
                ofColumns.computeIfAbsent(column.name(), name -> new Marks()).count(shown, number);
            }
        }
    }

    /** Prefers the evidence of the column's own numbers, since one file may mix generated columns with typed ones. */
    @Override
    public Optional<DecimalMark> decimalMark(Column column) {
        Marks own = ofColumns.getOrDefault(column.name(), ofFile);
        if (ofFile.showAny()) {
            boolean isMixed = own.points > 0 && own.commas > 0;
            return isMixed ? own.settled() : own.settled().or(ofFile::settled);
        }
        // An integer has no fraction, and a comma-separated file rarely uses a decimal comma, so these commas group
        // thousands.
        boolean groupsThousands =
                column.type() == Type.LONG && separator == ',' && own.doubtfulPoints == 0 && own.doubtfulCommas > 0;
        return groupsThousands ? Optional.of(DecimalMark.POINT) : Optional.empty();
    }

    public boolean hasSeenDecimalMark() {
        return ofFile.showAny();
    }

    public boolean hasSeenDateOrder() {
        return !orders.isEmpty();
    }

    @Override
    public Optional<DateOrder> dateOrder() {
        return orders.size() == 1 ? orders.stream().findFirst() : Optional.empty();
    }
}
