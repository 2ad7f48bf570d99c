package dev.tenon.functions.rebuild;

import dev.tenon.engine.Input;
import dev.tenon.engine.run.InputReader;
import dev.tenon.join.spec.Feed;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where one feed's past is to be read.
 *
 * @param words for the plan
 * @param reader null for a feed that is followed by its own pump
 * @param closing what follows its last input: its checkpoints, or its end
 * @param gap what of its past is nowhere, if anything
 */
record Supply(
        Feed feed,
        String words,
        long rows,
        @Nullable Supplier<InputReader> reader,
        List<Input> closing,
        Optional<String> gap) {}
