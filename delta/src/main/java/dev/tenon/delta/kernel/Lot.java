package dev.tenon.delta.kernel;

import dev.tenon.engine.Input;
import dev.tenon.engine.Lane;
import dev.tenon.engine.Origin;
import io.delta.kernel.utils.CloseableIterator;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The inputs of one version, in an order that is the same at every reading.
 *
 * @param earliestFrom for a row's number, a time that no row from it on is before
 */
record Lot(CloseableIterator<Numbered> inputs, LongUnaryOperator earliestFrom) {
    /** @param input null for a row that changes nothing */
    record Numbered(long row, int bytes, @Nullable Input input) {}

    /** Makes an input of a row. */
    interface Reading {
        @Nullable
        Input of(Origin origin, byte[] json);
    }

    /** Gives rows their offsets. */
    static final class Numbering {
        private final Lane lane;
        private final Position version;
        private long next;

        Numbering(Lane lane, Position version) {
            this.lane = lane;
            this.version = version;
        }

        CloseableIterator<Numbered> of(CloseableIterator<byte[]> rows, Reading reading) {
            return rows.map(json -> {
                long row = next++;
                Input input =
                        reading.of(new Origin.Offset(lane, version.atRow(row).offset()), json);
                return new Numbered(row, json.length, input);
            });
        }
    }
}
