package dev.tenon.connectors.file;

import dev.tenon.engine.Input;
import org.jspecify.annotations.Nullable;

/** A file's records, decoded one after another. */
interface Inputs {
    /** Null at the end. */
    @Nullable
    Input next();
}
