package dev.tenon.engine.decode;

import dev.tenon.core.spec.Column;
import java.util.Optional;

/**
 * What a file as a whole says about values that can be read in two ways. It is asked only when such a value is met,
 * so it may take its time.
 */
public interface Notation {
    /** For a value that stands alone. */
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
