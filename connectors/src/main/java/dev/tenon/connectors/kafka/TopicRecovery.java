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
record TopicRecovery(
        List<Input> inputs,
        @Nullable String warning,
        @Nullable String failure) {
    static final TopicRecovery NONE = new TopicRecovery(List.of(), null, null);

    static TopicRecovery of(List<Input> inputs) {
        return new TopicRecovery(inputs, null, null);
    }

    static TopicRecovery failure(String cause) {
        return new TopicRecovery(List.of(), null, cause);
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
