package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The script bin/tenon. */
@JvmOnly
class LauncherTest {
    @TempDir
    Path folder;

    @Test
    void withNoBuildItSaysMakeBuild() throws IOException {
        Path launcher = Files.createDirectory(folder.resolve("bin")).resolve("tenon");
        Files.copy(Project.root().resolve("bin/tenon"), launcher, StandardCopyOption.COPY_ATTRIBUTES);
        Files.createFile(folder.resolve("Makefile"));

        assertThat(Command.of(launcher, "--version").run().expectStatus(1).err())
                .contains("make build");
    }

    @Test
    void aJavaHomeWithNoJavaIsNamed() {
        assertThat(Command.tenon("--version")
                        .env("JAVA_HOME", folder.toString())
                        .run()
                        .expectStatus(1)
                        .err())
                .contains("JAVA_HOME is " + folder);
    }

    @Test
    void argumentsArriveWholeAndOnlyShortCommandsGoWithoutTheOptimisingCompiler() throws IOException {
        script("a jdk/bin/java", "printf '%s\\n' \"$@\"");

        assertThat(javaArguments("explain", "a b", "*"))
                .contains("-XX:TieredStopAtLevel=1", "-Xmx99m", "-Da=b")
                .endsWith("explain", "a b", "*");
        assertThat(javaArguments("run")).contains("-XX:+UseSerialGC").doesNotContain("-XX:TieredStopAtLevel=1");
        assertThat(javaArguments("serve")).contains("-XX:+UseSerialGC").doesNotContain("-XX:TieredStopAtLevel=1");
    }

    @Test
    void theUsersOptionsWinAndTheJvmsOwnOutputStaysOffStandardOutput() {
        Outcome outcome = Command.tenon("--version")
                .env("TENON_JAVA_OPTS", "-XX:+UseParallelGC -Xmx32m -XX:+PrintCommandLineFlags")
                .run()
                .expectSuccess();

        assertThat(outcome.out().lines()).singleElement().asString().startsWith("tenon ");
        assertThat(outcome.err()).contains("-XX:+UseParallelGC", "-XX:MaxHeapSize=33554432");
    }

    @Test
    void aNativeExecutableTakesTheJvmsPlaceWhenAskedFor() throws IOException {
        Path launcher = Files.createDirectory(folder.resolve("bin")).resolve("tenon");
        Files.copy(Project.root().resolve("bin/tenon"), launcher, StandardCopyOption.COPY_ATTRIBUTES);
        Command command = Command.of(launcher, "explain", "a b").env("TENON_NATIVE", "1");
        assertThat(command.run().expectStatus(1).err()).contains("make native");

        Path executable = script("build/tenon-native", "printf '%s|' \"$@\"");

        assertThat(command.run().expectSuccess().out()).isEqualTo("explain|a b|");
        assertThat(command.env("TENON_NATIVE", executable.toString()).run().out())
                .isEqualTo("explain|a b|");
        assertThat(command.env("TENON_JAVA_OPTS", "-Xmx9m -XX:+UseG1GC -Da=*")
                        .run()
                        .out())
                .isEqualTo("-Xmx9m|-Da=*|explain|a b|");
        assertThat(command.env("TENON_NATIVE", "yes").run().expectStatus(1).err())
                .contains("TENON_NATIVE is yes");
    }

    @Test
    void aNativeBuildTakesALocalBuilderOrElseAContainerOrElseSaysWhatItNeeds() throws IOException {
        Path docker = script("path/docker", "exit 1");
        Command choose = Command.of(Project.root().resolve("scripts/native-builder"))
                .env("PATH", docker.getParent().toString())
                .env("JAVA_HOME", "")
                .env("GRAALVM_HOME", "");
        assertThat(choose.run().expectStatus(1).err()).contains("GraalVM or Mandrel");

        script("path/docker", "exit 0");
        assertThat(choose.run().expectSuccess().out()).contains("container-build=true", "runtime=docker");

        script("path/native-image", "exit 0");
        assertThat(choose.run().expectSuccess().out()).contains("container-build=false");
    }

    private Path script(String name, String text) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, "#!/bin/sh\n" + text + "\n");
        assertThat(file.toFile().setExecutable(true)).isTrue();
        return file;
    }

    private List<String> javaArguments(Object... arguments) {
        return Command.tenon(arguments)
                .env("JAVA_HOME", folder.resolve("a jdk").toString())
                .env("TENON_CACHE", "/dev/null")
                .env("TENON_JAVA_OPTS", "-Xmx99m -Da=b")
                .run()
                .expectSuccess()
                .out()
                .lines()
                .toList();
    }
}
