package dev.tenon.connectors.kafka;

import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What must happen before a feed's topic is read any further.
 *
 * @param inputs to commit; they may begin with an {@link Input.Doubt}
 * @param warning for the log, once they are committed
 * @param failure why a source cannot go on
 */
record Remedy(
        List<Input> inputs,
        @Nullable String warning,
        @Nullable String failure) {
    static final Remedy NONE = new Remedy(List.of(), null, null);

    static Remedy of(List<Input> inputs) {
        return new Remedy(inputs, null, null);
    }

    static Remedy failure(String cause) {
        return new Remedy(List.of(), null, cause);
    }

    /** Why the pipeline will stop, if it will. */
    Optional<String> stop() {
        return inputs.stream()
                .filter(Input.Doubt.class::isInstance)
                .map(doubt -> ((Input.Doubt) doubt).reason())
                .findFirst()
                .or(() -> Optional.ofNullable(failure));
    }

    boolean beginsLoad() {
        return inputs.stream()
                .anyMatch(input ->
                        input instanceof Input.Change change && change.change() instanceof TableChange.LoadBegins);
    }
}
