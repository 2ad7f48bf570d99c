package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutOfMemoryTest {
    /** Under {@code serve}, it is not the main thread that finds the heap full. */
    @ParameterizedTest
    @ValueSource(strings = {"run p.yaml", "serve p.yaml --ephemeral --port 0"})
    void aFullHeapEndsTheProcessWithAFixAndNoStackTrace(String call, @TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("a.jsonl"), "{\"n\":15000000}\n");
        Files.writeString(folder.resolve("p.yaml"), """
                name: p
                sources:
                  a: {columns: {n: long}, from: {file: a.jsonl}}
                query: SELECT REPEAT('x', n) AS x, REPEAT('y', n) AS y FROM a
                """);

        Outcome outcome = Command.tenon((Object[]) call.split(" "))
                .in(folder)
                .withHeap("64m")
                .run()
                .expectStatus(1);

        assertThat(outcome.err())
                .containsOnlyOnce("tenon: out of memory")
                .containsPattern("(TENON_JAVA_OPTS=|the argument )-Xmx")
                .doesNotContain("OutOfMemoryError", "\tat ");
    }
}
