package dev.tenon.sql;

import dev.tenon.core.spec.From;
import dev.tenon.core.spec.SourceKind;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is needed to deploy a pipeline file, read without its environment variables and without any connection.
 *
 * @param text the file's text, without the defaults that hold a password
 * @param to the kind of each output's sink
 * @param sides the kinds of its other sinks, by their keys
 * @param sharedFolders the folders that its connectors read and write, such as Delta tables, as they are written
 * @param outputFiles the paths of the files that it writes, as they are written
 * @param abandonAfter null if a variable decides it
 * @param variables whether each must be set, by name
 * @param warnings messages that each start with a location
 */
public record Outline(
        String name,
        String text,
        List<Entry> feeds,
        List<String> to,
        Map<String, String> sides,
        List<String> sharedFolders,
        List<String> outputFiles,
        @Nullable Duration abandonAfter,
        Map<String, Boolean> variables,
        List<String> warnings) {

    /**
     * A source or a table.
     *
     * @param kind the connector that its {@code from} names
     * @param from set only for events and for a file, whose path is as it is written
     */
    public record Entry(
            String name,
            boolean isTable,
            String kind,
            SourceKind sourceKind,
            @Nullable From from) {
        public boolean isInDatabase() {
            return sourceKind == SourceKind.DATABASE;
        }
    }

    /** Checks the file as far as its variables allow. A password that is written in it is a {@link PipelineError}. */
    public static Outline load(Path file, ConnectorKinds kinds) {
        return new OutlineParser(file.toString(), FileText.read(file, System.getenv()), kinds).read();
    }
}
