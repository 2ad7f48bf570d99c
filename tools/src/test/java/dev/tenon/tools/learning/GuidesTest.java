package dev.tenon.tools.learning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Project;
import dev.tenon.tools.archive.Desk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The pipeline that each guide sets beside another engine's is one that Tenon takes. */
class GuidesTest {
    @ParameterizedTest
    @CsvSource({"from-spark.md, LEFT JOIN (interval)", "from-flink.md, INNER JOIN (interval)"})
    void itsPipelineIsPlanned(String outputBatch, String join, @TempDir Path folder) throws IOException {
        String text = Files.readString(Project.root().resolve("docs").resolve(outputBatch));
        int start = text.indexOf("```yaml\n") + "```yaml\n".length();
        Desk desk = new Desk(folder).write("p.yaml", text.substring(start, text.indexOf("```", start)));
        assertThat(desk.tenon("explain @p.yaml").succeeded().out()).contains(join);
    }
}
