package dev.tenon.connectors.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileSinkTest {
    @TempDir
    Path directory;

    private static List<Output> outputBatch(String... rows) {
        return Stream.of(rows)
                .map(row -> new Output(Output.Kind.RESULT, 0, OptionalLong.empty(), row.getBytes(UTF_8)))
                .toList();
    }

    @Test
    void flushesEachPage() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        assertThat(FileSink.of(out, "out").send(1, outputBatch("{\"a\":1}", "{}")))
                .isCompletedWithValue(Sink.Delivery.ACCEPTED);
        assertThat(out.toString(UTF_8)).isEqualTo("{\"a\":1}\n{}\n");
    }

    @Test
    void noCellOfCsvIsAFormula() {
        Path file = directory.resolve("new/out.csv");
        try (FileSink sink = FileSink.create(file.toString(), List.of())) {
            sink.send(
                            1,
                            outputBatch(
                                    "{\"=a\":\"=1+1\",\"b\":-1.50}",
                                    "{\"=a\":\" @x\",\"b\":null}",
                                    "{\"=a\":\"-5\",\"b\":{\"c\":1}}"))
                    .join();
        }
        try (FileSink sink = FileSink.append(file.toString(), List.of("=a", "b"))) {
            sink.send(2, outputBatch("{\"=a\":\"-5+A1\",\"b\":\"\"}")).join();
        }
        assertThat(file).hasContent("'=a,b\n'=1+1,-1.50\n' @x,\n-5,\"{\"\"c\"\":1}\"\n'-5+A1,\"\"\n");
    }

    @Test
    void anEmptyResultHasItsHeader() throws IOException {
        Path file = directory.resolve("out.tsv.gz");
        FileSink.create(file.toString(), List.of("a", "b")).close();
        try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
            assertThat(in).hasContent("a\tb\n");
        }
    }

    @Test
    void aClosedPipeFailsThePage() throws IOException {
        Pipe pipe = Pipe.open();
        pipe.source().close();
        try (OutputStream out = Channels.newOutputStream(pipe.sink())) {
            for (OutputStream stream : List.of(out, new PrintStream(out, false, UTF_8))) {
                assertThatThrownBy(FileSink.of(stream, "standard output").send(1, outputBatch("{}"))::join)
                        .cause()
                        .isInstanceOf(FileError.class)
                        .hasMessageStartingWith("standard output: it cannot be written");
            }
        }
    }
}
