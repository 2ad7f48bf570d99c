package dev.tenon.connectors.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.tenon.engine.Output;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One field of an output.
 *
 * @param text null for NULL; an object or array as its JSON
 */
record Cell(String name, JsonToken token, @Nullable String text) {
    /** What is parsed here is our own output, which has passed the limits on its way in. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    static List<Cell> of(Output output) throws IOException {
        List<Cell> cells = new ArrayList<>();
        try (JsonParser parser = JSON.createParser(output.json())) {
            parser.nextToken();
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                JsonToken token = parser.nextToken();
                cells.add(new Cell(name, token, token == JsonToken.VALUE_NULL ? null : text(parser, output.json())));
            }
        }
        return cells;
    }

    private static String text(JsonParser parser, byte[] json) throws IOException {
        if (parser.currentToken().isScalarValue()) {
            return parser.getText();
        }
        int start = (int) parser.currentTokenLocation().getByteOffset();
        int end = (int) parser.skipChildren().currentTokenLocation().getByteOffset() + 1;
        return new String(json, start, end - start, UTF_8);
    }
}
