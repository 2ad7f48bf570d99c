package dev.tenon.formats.json;

import dev.tenon.engine.Output;
import dev.tenon.engine.encode.Encoder;
import dev.tenon.engine.encode.JsonBuffer;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** Writes each output as one line of JSON. */
public final class JsonLinesEncoder implements Encoder {
    private static final int BUFFER_BYTES = 1 << 16;

    private final OutputStream out;
    private final JsonBuffer lines = new JsonBuffer(0);

    public JsonLinesEncoder(OutputStream out) {
        this.out = out;
    }

    @Override
    public void write(List<Output> outputs) throws IOException {
        for (Output output : outputs) {
            output.data().writeJson(lines);
            if (lines.raw('\n').size() >= BUFFER_BYTES) {
                lines.drainTo(out);
            }
        }
        lines.drainTo(out);
        out.flush();
    }
}
