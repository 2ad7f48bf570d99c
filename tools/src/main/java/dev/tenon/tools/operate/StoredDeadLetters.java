package dev.tenon.tools.operate;

import dev.tenon.engine.pipeline.DeadLetters;
import dev.tenon.state.Store;
import dev.tenon.state.Stores;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.sink.DeadLetterLine;
import dev.tenon.tools.wiring.NamedPipeline;
import dev.tenon.tools.wiring.StateLocation;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/** Lists, resends or clears the dead letters in a pipeline's state, for {@code tenon dead-letters PIPELINE}. */
public record StoredDeadLetters(NamedPipeline pipeline, StateLocation state, Terminal terminal) {
    /** Prints one line of JSON for each dead letter. */
    public void list() {
        LongAdder count = new LongAdder();
        with(letters -> letters.forEach(entry -> entry.outputs().forEach(output -> {
            count.increment();
            terminal.print(DeadLetterLine.of(output, entry.atMicros(), entry.reason()) + "\n");
        })));
        terminal.say("%s has %s".formatted(pipeline.name(), words(count.sum())));
    }

    public void resend() {
        with(letters -> terminal.print("%s of %s went back to the outbox, which the pipeline's next tick sends\n"
                .formatted(words(letters.resend()), pipeline.name())));
    }

    public void clear() {
        with(letters -> terminal.print("dropped %s of %s\n".formatted(words(letters.clear()), pipeline.name())));
    }

    private void with(Consumer<DeadLetters> action) {
        try (Stores stores = state.connect()) {
            Store store = stores.of(pipeline.name());
            if (store.head(0, 0).header() == null) {
                throw pipeline.hasNoStateIn(state);
            }
            action.accept(new DeadLetters(store));
        }
    }

    private static String words(long count) {
        return String.format(Locale.ROOT, "%,d dead %s", count, count == 1 ? "letter" : "letters");
    }
}
