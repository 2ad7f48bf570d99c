package dev.tenon.tools.init;

import dev.tenon.connectors.file.FileSample;
import dev.tenon.engine.connector.Sample;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Connectors;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code tenon init} command, which writes a first pipeline file from sample data. */
@RegisterForReflection
@Command(
        header = "Writes a first pipeline file from sample data.",
        description =
                "Guesses the columns, the time, the watermark, the key and the time bound, and marks each guess with a comment.",
        footer = {"  tenon init orders.csv payments.jsonl customers.csv -o shop.yaml", "  tenon run shop.yaml"})
public final class InitCommand implements Subcommand {
    @Parameters(
            arity = "1..*",
            paramLabel = "FILE",
            description =
                    "CSV, TSV or JSON, gzipped or not, a topic (kafka://HOST:PORT/TOPIC), or a table (postgresql://USER:PASSWORD@HOST/DB/TABLE, or mysql likewise). The first that has times leads the join.")
    List<String> inputs = new ArrayList<>();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Write to this new file, not to standard output.")
    @Nullable
    Path output;

    @Option(
            names = "--encoding",
            paramLabel = "FILE=NAME",
            description =
                    "The encoding of a file that is not UTF-8 and has no byte-order mark, such as orders.csv=windows-1252.")
    List<String> encodings = new ArrayList<>();

    @Override
    public void run(Terminal terminal) throws IOException {
        if (output == null) {
            terminal.print(text(Path.of("")));
            return;
        }
        if (Files.exists(output, LinkOption.NOFOLLOW_LINKS)) {
            throw Failure.wrongCall(output + " already exists: choose another name, or remove it first");
        }
        Path folder = output.toAbsolutePath().resolveSibling("");
        if (!Files.isDirectory(folder)) {
            throw Failure.wrongCall("there is no folder " + folder + ": create it first");
        }
        Files.writeString(output, text(folder), StandardOpenOption.CREATE_NEW);
        terminal.say("wrote %1$s; check its comments, then: tenon run %1$s".formatted(output));
    }

    /** Parses {@code --encoding}. With several files it must name one, or it would misread those that are UTF-8. */
    private Map<Path, Charset> namedEncodings() {
        Map<Path, Charset> named = new LinkedHashMap<>();
        for (String option : encodings) {
            int equals = option.lastIndexOf('=');
            Path file = Path.of(equals >= 0 ? option.substring(0, equals) : inputs.size() == 1 ? inputs.get(0) : "")
                    .normalize();
            String name = option.substring(equals + 1);
            if (inputs.stream().noneMatch(input -> Path.of(input).normalize().equals(file))) {
                throw Failure.wrongCall(
                        "--encoding %s names none of the files: write --encoding FILE=%s".formatted(option, name));
            }
            try {
                named.put(file, Charset.forName(name));
            } catch (IllegalArgumentException unknown) {
                throw Failure.wrongCall(
                        "--encoding: %s is not a known encoding: write one such as windows-1252, shift_jis or utf-16le"
                                .formatted(name));
            }
        }
        return named;
    }

    private String text(Path folder) throws IOException {

        Map<Path, Charset> named = namedEncodings();
        List<Sample> samples = new ArrayList<>();
        for (String input : inputs) {
            Optional<Sample> sampled = input.contains("://") ? Connectors.sample(input) : Optional.empty();
            if (sampled.isPresent()) {
                samples.add(sampled.get());
            } else if (input.contains("://")) {
                // Treated as a path, the address would lose a slash, and its password would no longer be masked.
                throw Failure.wrongCall(input + " is no kind of address that init reads: see tenon init --help");
            } else {
                samples.add(FileSample.of(
                        Path.of(input),
                        folder,
                        named.getOrDefault(Path.of(input).normalize(), StandardCharsets.UTF_8)));
            }
        }
        if (samples.stream().allMatch(Sample.OfTable.class::isInstance)) {
            // A pipeline needs a source.
            samples.set(0, ((Sample.OfTable) samples.get(0)).asStream());
        }
        return fromSamples(samples, Instant.now());
    }

    /** Returns the pipeline's YAML text. Times after {@code now} count as being in the future. */
    static String fromSamples(List<Sample> samples, Instant now) throws IOException {
        UniqueNames names = new UniqueNames();
        List<SampleProfile> profiles = new ArrayList<>();
        for (Sample sample : samples) {
            profiles.add(SampleProfile.of(names.take(NameHints.feedName(sample.name())), sample, now));
        }
        if (profiles.stream().allMatch(SampleProfile::changeEvents)) {
            throw Failure.wrongCall(
                    "change events make a table, and a pipeline also needs a stream: add a file of the rows to join with it");
        }
        return PipelineText.of(InferredJoins.of(profiles));
    }
}
