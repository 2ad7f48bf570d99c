package dev.tenon.sql;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.TableShape;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads, checks and plans a pipeline file. Every fault is a {@link PipelineError}. */
public final class PipelineFile {
    private PipelineFile() {}

    /** Loads a file that uses only the built-in connectors. */
    public static Pipeline load(Path file, Map<String, String> environment) {
        return load(file, environment, ConnectorKinds.BUILT_IN, null);
    }

    /** Loads a file. {@code shapes} is asked only about database tables whose columns or key the file leaves out. */
    public static Pipeline load(
            Path file, Map<String, String> environment, ConnectorKinds kinds, TableShape.@Nullable Reader shapes) {
        return PipelineParser.read(
                YamlParser.parse(new Document(file.toString(), FileText.read(file, environment), environment)),
                kinds,
                shapes);
    }

    /** Parses a text that uses only the built-in connectors. */
    public static Pipeline parse(String fileName, String text, Map<String, String> environment) {
        return parse(fileName, text, environment, ConnectorKinds.BUILT_IN);
    }

    /** Relative paths in the text are resolved against the folder of {@code fileName}. */
    public static Pipeline parse(String fileName, String text, Map<String, String> environment, ConnectorKinds kinds) {
        return PipelineParser.read(YamlParser.parse(new Document(fileName, text, environment)), kinds, null);
    }
}
