package dev.tenon.engine.decode;

import dev.tenon.core.spec.Column;
import java.util.Optional;

/** Resolves ambiguous numbers and dates from a whole file. It is asked only about such values, so it may be slow. */
public interface Notation {
    /** The notation for a value that has no file around it. */
    Notation UNKNOWN = new Notation() {
        @Override
        public Optional<DecimalMark> decimalMark(Column column) {
            return Optional.empty();
        }

        @Override
        public Optional<DateOrder> dateOrder() {
            return Optional.empty();
        }
    };

    Optional<DecimalMark> decimalMark(Column column);

    Optional<DateOrder> dateOrder();
}
