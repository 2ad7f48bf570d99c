package dev.tenon.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The checkout that the tests run in. */
public final class Project {
    private Project() {}

    public static Path root() {
        Path start = Path.of("").toAbsolutePath();
        for (Path folder = start; folder != null; folder = folder.getParent()) {
            if (Files.isRegularFile(folder.resolve("scripts/tool"))) {
                return folder;
            }
        }
        throw new IllegalStateException(start + " is not inside a checkout of Tenon");
    }

    /** The path of a program, fetched if need be. Throws, with the line that installs it, if there is none. */
    public static String tool(String name) {
        try {
            Process process = new ProcessBuilder(root().resolve("scripts/tool").toString(), name).start();
            String path = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
            if (path.isEmpty()) {
                throw new IllegalStateException(
                        new String(process.getErrorStream().readAllBytes(), UTF_8));
            }
            return path;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
