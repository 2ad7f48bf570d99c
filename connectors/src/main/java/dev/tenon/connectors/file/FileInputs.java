package dev.tenon.connectors.file;

import dev.tenon.engine.Input;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A file's records, decoded one after another. */
interface FileInputs {
    /** Null at the end. */
    @Nullable
    Input next();

    /** For after the end: the cause and the fix, if a column that is not optional was in none of the records. */
    default Optional<String> absence() {
        return Optional.empty();
    }
}
