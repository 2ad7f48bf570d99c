package dev.tenon.connectors.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.engine.Output;
import dev.tenon.state.Clock;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an output file holds after a write that was cut short. */
class OutputFileTest {
    private static final List<String> NAMES = List.of("a", "b");
    private static final String SETTLED = "{\"a\":1,\"b\":\"x\"}";
    private static final String TORN = "{\"a\":2,\"b\":\"é\\n\\\"y\\\"\\nz\"}";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"out.jsonl", "out.csv", "out.jsonl.gz", "out.tsv.gz"})
    void aPageThatIsCutAtAnyByteAndSentAgainLeavesOnlyWholeRows(String name) throws IOException {
        Path file = folder.resolve(name);
        append(file, SETTLED);
        int settledBytes = (int) Files.size(file);
        append(file, TORN);
        byte[] whole = Files.readAllBytes(file);
        String once = text(file);
        append(file, TORN);
        String twice = text(file);

        for (int cut = settledBytes; cut < whole.length; cut++) {
            Files.write(file, Arrays.copyOf(whole, cut));
            append(file, TORN);
            assertThat(text(file)).as("cut at %d", cut).isIn(once, twice);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"out.jsonl", "out.csv", "out.csv.gz"})
    void zerosThatAPowerCutLeftAreCutOff(String name) throws IOException {
        Path file = folder.resolve(name);
        append(file, SETTLED);
        byte[] whole = Files.readAllBytes(file);
        Files.write(file, new byte[100_000], StandardOpenOption.APPEND);

        FileSink.append(file.toString(), NAMES).close();

        assertThat(file).hasBinaryContent(whole);
    }

    @Test
    void aTornHeaderIsWrittenAgain() throws IOException {
        Path file = Files.writeString(folder.resolve("out.csv"), "a,");
        append(file, SETTLED);
        assertThat(text(file)).isEqualTo("a,b\n1,x\n");
    }

    @Test
    void aWriterMendsWhatAnotherLeftMeanwhileAndItsFileIsWholeWhileOpen() throws IOException {
        Path file = folder.resolve("out.jsonl.gz");
        try (FileSink sink = FileSink.append(file.toString(), NAMES)) {
            sink.send(1, outputBatch("{\"a\":1}")).join();
            byte[] member = Files.readAllBytes(file);
            new RollingFile(file.toString(), null, Clock.SYSTEM, thrown -> {})
                    .send(2, outputBatch("{\"a\":2}"))
                    .join();
            Files.write(file, Arrays.copyOf(member, 12), StandardOpenOption.APPEND);
            sink.send(3, outputBatch("{\"a\":3}")).join();

            assertThat(text(file)).isEqualTo("{\"a\":1}\n{\"a\":2}\n{\"a\":3}\n");
        }
    }

    @Test
    void aMemberThatAnEarlierReleaseLeftOpenKeepsEveryFlushedPage() throws IOException {
        ByteArrayOutputStream stored = new ByteArrayOutputStream();
        String settled = (SETTLED + "\n").repeat(10_000);
        int settledBytes;
        try (OutputStream out = new GZIPOutputStream(stored, true)) {
            out.write(settled.getBytes(UTF_8));
            out.flush();
            settledBytes = stored.size();
            out.write((TORN + "\n").getBytes(UTF_8));
            out.flush();
        }
        Path file = folder.resolve("out.jsonl.gz");
        for (int cut = settledBytes; cut <= stored.size(); cut++) {
            Files.write(file, Arrays.copyOf(stored.toByteArray(), cut));
            append(file, TORN);
            String text = text(file);
            assertThat(text.startsWith(settled)).as("cut at %d", cut).isTrue();
            assertThat(text.substring(settled.length())).isIn(TORN + "\n", (TORN + "\n").repeat(2));
        }
    }

    @Test
    void whatAnotherProgramWroteIsNeverCut() throws IOException {
        Path checkpoint = Files.writeString(folder.resolve("notes.jsonl"), "my notes");
        append(checkpoint, SETTLED);
        assertThat(text(checkpoint)).isEqualTo("my notes\n" + SETTLED + "\n");

        Path zipped = folder.resolve("out.jsonl.gz");
        append(zipped, SETTLED);
        byte[] fromUnix = Files.readAllBytes(zipped);
        fromUnix[9] = 3;
        Files.write(zipped, fromUnix);
        append(zipped, TORN);
        assertThat(text(zipped)).isEqualTo(SETTLED + "\n" + TORN + "\n");

        assertRefused(Files.write(zipped, Arrays.copyOf(fromUnix, 15)), "not whole gzip data");
        assertRefused(Files.writeString(folder.resolve("open.csv"), "a,b\n1,\"x\n2,y\n3,z\n"), "never closed");
        assertRefused(Files.writeString(folder.resolve("other.csv"), "b,a\nx,1\n"), "have the columns a, b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"out.csv", "out.csv.gz"})
    void aWriterGoesOnAfterARefreshHasWrittenItsFileAnew(String name) throws IOException {
        Path file = folder.resolve(name);
        Path draft = folder.resolve("draft-" + name);
        append(draft, TORN);
        try (FileSink live = FileSink.append(file.toString(), NAMES)) {
            live.send(1, outputBatch(SETTLED)).join();
            Files.write(file, Files.readAllBytes(draft));
            live.send(2, outputBatch(SETTLED)).join();
        }
        assertThat(text(file)).isEqualTo(text(draft) + "1,x\n");
    }

    @Test
    void aFileThatIsBeingWrittenIsNotReplaced() throws IOException {
        Path file = folder.resolve("out.jsonl");
        try (FileSink live = FileSink.append(file.toString(), NAMES)) {
            live.send(1, outputBatch(SETTLED)).join();
            assertThatThrownBy(() -> FileSink.create(file.toString(), NAMES)).hasMessageContaining("is writing to it");
        }
        assertThat(text(file)).isEqualTo(SETTLED + "\n");
    }

    private static void assertRefused(Path file, String cause) throws IOException {
        byte[] before = Files.readAllBytes(file);
        assertThatThrownBy(() -> append(file, SETTLED))
                .isInstanceOf(FileError.class)
                .hasMessageContainingAll(cause, "move the file away");
        assertThat(file).hasBinaryContent(before);
    }

    private static void append(Path file, String row) {
        try (FileSink sink = FileSink.append(file.toString(), NAMES)) {
            sink.send(1, outputBatch(row)).join();
        }
    }

    private static List<Output> outputBatch(String... rows) {
        return Stream.of(rows)
                .map(row -> new Output(Output.Kind.RESULT, 0, OptionalLong.empty(), row.getBytes(UTF_8)))
                .toList();
    }

    private static String text(Path file) throws IOException {
        InputStream stored = new ByteArrayInputStream(Files.readAllBytes(file));
        try (InputStream in = file.toString().endsWith(".gz") ? new GZIPInputStream(stored) : stored) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
