package dev.tenon.connectors.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategies;
import dev.tenon.engine.Output;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes outputs as rows of CSV, below a header of their names. */
final class CsvPages implements FileSink.Pages {
    private static final Pattern FORMULA = Pattern.compile("(?s)[\\t\\r].*|\\s*+(?![-+]\\d++(\\.\\d++)?$)[=+\\-@].*");

    /** What is parsed here is our own output, which has passed the limits on its way in. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private final CsvWriter writer;
    private boolean hasHeader;

    CsvPages(OutputStream out, char separator, boolean hasHeader) {
        this.writer = CsvWriter.builder()
                .fieldSeparator(separator)
                .lineDelimiter(LineDelimiter.LF)
                .quoteStrategy(QuoteStrategies.EMPTY)
                .build(out);
        this.hasHeader = hasHeader;
    }

    void header(List<String> names) throws IOException {
        if (!hasHeader && !names.isEmpty()) {
            writer.writeRecord(names.stream().map(CsvPages::harmless).toList());
            writer.flush();
            hasHeader = true;
        }
    }

    @Override
    public void write(List<Output> outputs) throws IOException {
        for (Output output : outputs) {
            List<String> names = new ArrayList<>();
            List<@Nullable String> cells = new ArrayList<>();
            try (JsonParser parser = JSON.createParser(output.json())) {
                parser.nextToken();
                for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                    names.add(name);
                    cells.add(cell(parser, output.json()));
                }
            }
            header(names);
            writer.writeRecord(cells);
        }
        writer.flush();
    }

    private static @Nullable String cell(JsonParser parser, byte[] json) throws IOException {
        JsonToken token = parser.nextToken();
        if (token.isScalarValue()) {
            return token == JsonToken.VALUE_NULL
                    ? null
                    : token == JsonToken.VALUE_STRING ? harmless(parser.getText()) : parser.getText();
        }
        int start = (int) parser.currentTokenLocation().getByteOffset();
        int end = (int) parser.skipChildren().currentTokenLocation().getByteOffset() + 1;
        return new String(json, start, end - start, UTF_8);
    }

    /** A spreadsheet shows text that starts with an apostrophe, and does not run it. */
    private static String harmless(String text) {
        return !text.isEmpty() && text.charAt(0) <= '@' && FORMULA.matcher(text).matches() ? "'" + text : text;
    }
}
