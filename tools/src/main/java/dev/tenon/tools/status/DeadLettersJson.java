package dev.tenon.tools.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.Output;
import dev.tenon.engine.codec.DeadLetterCodec;
import dev.tenon.engine.pipeline.DeadLetters;
import dev.tenon.state.Store;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * A few of a pipeline's dead letters, truncated, for the web UI. {@code tenon dead-letters} prints them all in full.
 */
public final class DeadLettersJson {
    private static final int SHOWN = 10;
    private static final int MAX_CHARACTERS = 500;

    private DeadLettersJson() {}

    public static List<JsonObject> oldest(Store store) {
        return new DeadLetters(store)
                .oldest(SHOWN).stream()
                        .sorted(Comparator.comparingLong(
                                entry -> entry.atMicros().orElse(Long.MIN_VALUE)))
                        .flatMap(entry -> entry.outputs().stream().limit(SHOWN).map(output -> of(entry, output)))
                        .limit(SHOWN)
                        .toList();
    }

    private static JsonObject of(DeadLetterCodec.Entry entry, Output output) {
        String text = new String(output.json(), UTF_8);
        return new JsonObject()
                .time("at", entry.atMicros())
                .put("kind", output.kind().name().toLowerCase(Locale.ROOT))
                .put("id", output.id())
                .put("reason", entry.reason())
                .put("text", text.length() > MAX_CHARACTERS ? text.substring(0, MAX_CHARACTERS) + "..." : text);
    }
}
