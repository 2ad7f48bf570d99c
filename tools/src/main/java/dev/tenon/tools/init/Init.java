package dev.tenon.tools.init;

import dev.tenon.connectors.file.FileSample;
import dev.tenon.engine.connector.Sample;
import dev.tenon.tools.cli.Failure;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Writes a first pipeline file from sample data. */
public final class Init {
    private Init() {}

    /** Returns the pipeline's YAML text, with relative paths written so that they resolve from {@code folder}. */
    public static String fromFiles(List<Path> files, Path folder, Instant now) throws IOException {
        List<Sample> samples = new ArrayList<>();
        for (Path file : files) {
            samples.add(FileSample.of(file, folder, StandardCharsets.UTF_8));
        }
        return fromSamples(samples, now);
    }

    /** Returns the pipeline's YAML text. Times after {@code now} count as being in the future. */
    public static String fromSamples(List<Sample> samples, Instant now) throws IOException {
        UniqueNames names = new UniqueNames();
        List<SampleProfile> surveys = new ArrayList<>();
        for (Sample sample : samples) {
            surveys.add(SampleProfile.of(names.take(NameHints.feedName(sample.name())), sample, now));
        }
        if (surveys.stream().allMatch(SampleProfile::changeEvents)) {
            throw Failure.wrongCall(
                    "change events make a table, and a pipeline also needs a stream: add a file of the rows to join with it");
        }
        return PipelineText.of(InferredJoins.of(surveys));
    }
}
