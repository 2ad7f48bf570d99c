package dev.tenon.sql;

import dev.tenon.join.spec.Pipeline;
import java.nio.file.Path;
import java.util.Map;

/** Reads, checks and plans a pipeline file. Every fault is a {@link PipelineError}. */
public final class PipelineFile {
    private PipelineFile() {}

    public static Pipeline load(Path file, Map<String, String> environment) {
        return parse(file.toString(), FileText.read(file), environment);
    }

    /** Relative paths in the text are resolved against the folder of {@code fileName}. */
    public static Pipeline parse(String fileName, String text, Map<String, String> environment) {
        return PipelineReader.read(YamlParser.parse(new Document(fileName, text, environment)));
    }
}
