package dev.tenon.tools.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.Output;
import dev.tenon.engine.decode.TypedRecord;
import dev.tenon.tools.status.StatusFormat;
import java.util.Locale;
import java.util.OptionalLong;

/** A dead letter as users see it: one JSON object, with no line end. */
public final class DeadLetterLine {
    private DeadLetterLine() {}

    public static String of(Output output, OptionalLong atMicros, String reason) {
        TypedRecord letter = new TypedRecord()
                .add("id", output.id())
                .add("kind", output.kind().name().toLowerCase(Locale.ROOT))
                .add("at", atMicros.isPresent() ? StatusFormat.time(atMicros.getAsLong()) : null)
                .add("reason", reason)
                .add("data", new TypedRecord.EmbeddedJson(new String(output.json(), UTF_8)));
        return new String(letter.text(), UTF_8);
    }
}
