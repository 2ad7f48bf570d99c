package dev.tenon.connectors.file;

import com.fasterxml.jackson.core.JsonToken;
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
            List<Cell> cells = Cell.of(output);
            if (!hasHeader) {
                header(cells.stream().map(Cell::name).toList());
            }
            List<@Nullable String> texts = new ArrayList<>();
            for (Cell cell : cells) {
                String text = cell.text();
                texts.add(text != null && cell.token() == JsonToken.VALUE_STRING ? harmless(text) : text);
            }
            writer.writeRecord(texts);
        }
        writer.flush();
    }

    /** A spreadsheet shows text that starts with an apostrophe, and does not run it. */
    private static String harmless(String text) {
        return !text.isEmpty() && text.charAt(0) <= '@' && FORMULA.matcher(text).matches() ? "'" + text : text;
    }
}
