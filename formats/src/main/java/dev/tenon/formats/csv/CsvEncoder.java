package dev.tenon.formats.csv;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategies;
import dev.tenon.engine.Output;
import dev.tenon.engine.encode.Encoder;
import dev.tenon.engine.encode.OutputRow;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes outputs as rows of CSV, below a header of their names. */
public final class CsvEncoder implements Encoder {
    private static final Pattern FORMULA = Pattern.compile("(?s)[\\t\\r].*|\\s*+(?![-+]\\d++(\\.\\d++)?$)[=+\\-@].*");

    private final CsvWriter writer;
    private boolean hasHeader;

    public CsvEncoder(OutputStream out, char separator, boolean hasHeader) {
        this.writer = CsvWriter.builder()
                .fieldSeparator(separator)
                .lineDelimiter(LineDelimiter.LF)
                .quoteStrategy(QuoteStrategies.EMPTY)
                .build(out);
        this.hasHeader = hasHeader;
    }

    /** Writes the header, unless there is one already or the names are not known yet. */
    public void header(List<String> names) throws IOException {
        if (!hasHeader && !names.isEmpty()) {
            writer.writeRecord(names.stream().map(CsvEncoder::escapeFormula).toList());
            writer.flush();
            hasHeader = true;
        }
    }

    @Override
    public void write(List<Output> outputs) throws IOException {
        for (Output output : outputs) {
            OutputRow row = output.row();
            header(row.schema().names());
            List<@Nullable String> texts = new ArrayList<>();
            for (int column = 0; column < row.values().length; column++) {
                String text = row.text(column);
                texts.add(text != null && row.isString(column) ? escapeFormula(text) : text);
            }
            writer.writeRecord(texts);
        }
        writer.flush();
    }

    /** Puts an apostrophe before text that looks like a formula, so that a spreadsheet shows it and does not run it. */
    private static String escapeFormula(String text) {
        return !text.isEmpty() && text.charAt(0) <= '@' && FORMULA.matcher(text).matches() ? "'" + text : text;
    }
}
