package dev.tenon.connectors.file;

import dev.tenon.engine.decode.DateOrder;
import dev.tenon.engine.decode.DecimalMark;
import dev.tenon.engine.decode.Notation;
import dev.tenon.join.value.Type;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;

/** Learns from the values that can be read in only one way how a file writes its numbers and dates. */
final class Evidence implements Notation {
    private final char separator;
    private final Set<DateOrder> orders = EnumSet.noneOf(DateOrder.class);
    private long points;
    private long commas;
    private long doubtfulPoints;
    private long doubtfulCommas;
    private long commasInLongs;

    Evidence(char separator) {
        this.separator = separator;
    }

    void observe(Type type, String cell) {
        String text = cell.strip();
        if (type == Type.TIMESTAMP || type == Type.DATE) {
            DateOrder.shownBy(text).ifPresent(orders::add);
            return;
        }
        boolean numeric = type == Type.LONG || type == Type.DOUBLE || type == Type.DECIMAL;
        if (!numeric || (text.indexOf('.') < 0 && text.indexOf(',') < 0)) {
            return;
        }
        Optional<DecimalMark> shown = DecimalMark.shownBy(text);
        if (shown.isPresent()) {
            points += shown.get() == DecimalMark.POINT ? 1 : 0;
            commas += shown.get() == DecimalMark.COMMA ? 1 : 0;
        } else if (text.matches("\\W?\\d{1,3}\\.\\d{3}")) {
            doubtfulPoints++;
        } else if (text.matches("\\W?\\d{1,3},\\d{3}")) {
            commasInLongs += type == Type.LONG ? 1 : 0;
            doubtfulCommas += type == Type.LONG ? 0 : 1;
        }
    }

    @Override
    public Optional<DecimalMark> decimalMark() {
        // One stray comma must not turn a file's 1.234s into thousands.
        if (commas > points + (separator == ';' ? 0 : doubtfulPoints / 10)) {
            return Optional.of(DecimalMark.COMMA);
        }
        if (points > 0 || (commasInLongs > 0 && separator != ';')) {
            return Optional.of(DecimalMark.POINT);
        }
        return separator == ';' && doubtfulCommas > 0 ? Optional.of(DecimalMark.COMMA) : Optional.empty();
    }

    boolean hasSeenDateOrder() {
        return !orders.isEmpty();
    }

    @Override
    public Optional<DateOrder> dateOrder() {
        return orders.size() == 1 ? orders.stream().findFirst() : Optional.empty();
    }
}
