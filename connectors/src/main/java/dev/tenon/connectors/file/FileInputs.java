package dev.tenon.connectors.file;

import dev.tenon.engine.Input;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A file's records, decoded one after another. */
interface FileInputs {
    /** Returns the next record, or null at the end. */
    @Nullable
    Input next();

    /** Once the file has ended, returns the cause and the fix if a required column was in none of its records. */
    default Optional<String> absence() {
        return Optional.empty();
    }
}
