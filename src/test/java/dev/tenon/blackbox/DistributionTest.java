package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code make dist}, its native form, and {@code make install}. */
class DistributionTest {
    @TempDir
    Path folder;

    @Test
    @JvmOnly
    void theArchiveRunsFromAPathWithSpacesThroughLinks() throws IOException {
        Path archive =
                Path.of(make("dist", "DIST=" + folder.resolve("the dist")).out().strip());
        Path unpacked = Files.createDirectory(folder.resolve("my tools"));
        Command.of("tar", "-xzf", archive, "--strip-components=1")
                .in(unpacked)
                .run()
                .expectSuccess();
        Path links = Files.createDirectory(folder.resolve("my links"));
        Files.createSymbolicLink(links.resolve("relative"), Path.of("../my tools/bin/tenon"));
        Path link = Files.createSymbolicLink(folder.resolve("tenon"), links.resolve("relative"));

        Outcome outcome = Command.of(link, "run", "my tools/examples/shop/pipeline.yaml")
                .env("TENON_CACHE", "/dev/null")
                .in(folder)
                .run()
                .expectSuccess();

        assertThat(outcome.brief("order_id", "payment_id"))
                .containsExactlyInAnyOrder("o1 p1", "o2 NULL", "o3 p3", "o4 NULL");
        assertThat(unpacked.resolve("LICENSE")).isNotEmptyFile();
    }

    @Test
    @NativeOnly
    void theNativeArchiveNeedsNoJava() throws IOException {
        Path archive = Path.of(
                make("dist-native", "DIST=" + folder.resolve("the dist")).out().strip());
        Command.of("tar", "-xzf", archive, "--strip-components=1")
                .in(folder)
                .run()
                .expectSuccess();

        Outcome outcome = Command.of("env", "-i", folder.resolve("bin/tenon"), "run", "examples/shop/pipeline.yaml")
                .in(folder)
                .run()
                .expectSuccess();

        assertThat(outcome.brief("order_id", "payment_id"))
                .containsExactlyInAnyOrder("o1 p1", "o2 NULL", "o3 p3", "o4 NULL");
        assertThat(folder.resolve("lib")).doesNotExist();
    }

    @Test
    @JvmOnly
    void installingReplacesAnOlderCopyAndLeavesItsNeighbours() throws IOException {
        Path prefix = folder.resolve("my prefix");
        Path older = Files.createDirectories(prefix.resolve("lib/tenon/older"));
        Path neighbour = Files.createDirectories(prefix.resolve("lib/neighbour"));

        make("install", "PREFIX=" + prefix);

        assertThat(Command.of(prefix.resolve("bin/tenon"), "--version")
                        .in(folder)
                        .run()
                        .expectSuccess()
                        .out())
                .matches("tenon \\d+\\.\\d+\\.\\d+\\S*\n");
        assertThat(older).doesNotExist();
        assertThat(neighbour).exists();
    }

    /** Other tests are using the application, so make must not build it again. */
    private static Outcome make(String target, String setting) {
        return Command.of(
                        "make",
                        "--no-print-directory",
                        "--old-file=build",
                        "--old-file=build/tenon-native",
                        target,
                        setting)
                .in(Project.root())
                .env("MAKEFLAGS", "")
                .run()
                .expectSuccess();
    }
}
