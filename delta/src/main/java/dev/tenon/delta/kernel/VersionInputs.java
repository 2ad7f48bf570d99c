package dev.tenon.delta.kernel;

import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.decode.TypedRecord;
import io.delta.kernel.utils.CloseableIterator;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The inputs of one version, in the same order each time that it is read.
 *
 * @param earliestFrom gives, for a row's number, a lower bound on the times of that row and all later ones
 */
record VersionInputs(CloseableIterator<Numbered> inputs, LongUnaryOperator earliestFrom) {
    /** A row's input, with its number in the version. The input is null if the row changes nothing. */
    record Numbered(long row, long bytes, @Nullable Input input) {}

    /** Makes an input of a row. */
    interface Reading {
        @Nullable
        Input of(Origin origin, TypedRecord record);
    }

    /** Gives rows their offsets. */
    static final class Numbering {
        private final Split split;
        private final TableOffset version;
        private long next;

        Numbering(Split split, TableOffset version) {
            this.split = split;
            this.version = version;
        }

        CloseableIterator<Numbered> of(CloseableIterator<TypedRecord> rows, Reading reading) {
            return rows.map(record -> {
                long row = next++;
                Input input =
                        reading.of(new Origin.Offset(split, version.atRow(row).offset()), record);
                return new Numbered(row, record.size(), input);
            });
        }
    }
}
