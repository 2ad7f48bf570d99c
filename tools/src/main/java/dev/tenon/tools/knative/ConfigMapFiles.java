package dev.tenon.tools.knative;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.connectors.file.FileSet;
import dev.tenon.core.spec.From;
import dev.tenon.sql.Outline;
import dev.tenon.tools.cli.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The pipeline file and the files that it reads, as a ConfigMap lays them out in a container. */
final class ConfigMapFiles {
    static final String FOLDER = "/etc/tenon";

    private static final String PIPELINE = "pipeline.yaml";
    /** {@code kubectl apply} copies a resource, as JSON, into an annotation, and annotations hold 256 KiB in all. */
    private static final int MAX_BYTES = 250 * 1024;

    private static final String TOO_LARGE = "which holds about 180 KB of files in all";

    private static final String ON_A_CLAIM =
            "give a path under " + Pods.DATA_FOLDER + ", with --schedule and --data-claim";

    private final String text;
    private final Path home;
    /** The files' contents in Base64, by their paths below {@link #FOLDER}. */
    private final Map<String, String> files = new TreeMap<>();

    private int bytesLeft;

    /**
     * Reads the files, and fails if a ConfigMap cannot carry them.
     *
     * @param hasDataClaim whether the files under {@link Pods#DATA_FOLDER} are on a volume
     */
    ConfigMapFiles(Path file, Outline outline, boolean hasDataClaim) {
        text = outline.text();
        bytesLeft = MAX_BYTES - jsonBytes(text);
        if (bytesLeft < 0) {
            throw Failure.wrongCall(file + " is too large for a ConfigMap, " + TOO_LARGE);
        }
        Map<String, Path> paths = new LinkedHashMap<>();
        for (Outline.Entry feed : outline.feeds()) {
            if (feed.from() instanceof From.File from && !(hasDataClaim && Pods.isOnDataClaim(from.path()))) {
                paths.put(feed.name(), relative(feed.name(), from.path()));
            }
        }
        // The pipeline file is nested deeply enough that its paths with .. stay inside the volume.
        long climb =
                paths.values().stream().mapToLong(ConfigMapFiles::climb).max().orElse(0);
        home = Path.of("_/".repeat((int) climb));
        paths.forEach((feed, path) -> add(
                feed, file.resolveSibling(path), home.resolve(path).normalize().toString()));
    }

    String pipelinePath() {
        return FOLDER + "/" + home.resolve(PIPELINE);
    }

    /** Returns a hash that changes when any file does. */
    String hash() {
        return ResourceNames.hash(text + files);
    }

    YamlMapping into(YamlMapping configMap) {
        YamlMapping binary = new YamlMapping();
        files.values().forEach(content -> binary.and(key(binary.entries().size()), content));
        return configMap
                .and("immutable", true)
                .and("data", YamlMapping.of(PIPELINE, text))
                .and("binaryData", files.isEmpty() ? null : binary);
    }

    YamlMapping volume(String configMap) {
        List<YamlMapping> items = new ArrayList<>();
        files.keySet()
                .forEach(path ->
                        items.add(YamlMapping.of("key", key(items.size())).and("path", path)));
        items.add(YamlMapping.of("key", PIPELINE)
                .and("path", home.resolve(PIPELINE).toString()));
        return YamlMapping.of("name", configMap).and("items", files.isEmpty() ? null : items);
    }

    private static String key(int index) {
        return "file-" + (index + 1);
    }

    private void add(String feed, Path file, String path) {
        if (files.containsKey(path)) {
            return;
        }
        if (FileSet.isMany(file.toString())) {
            throw cannotCarry(feed, file, "a ConfigMap takes no folder or glob", ON_A_CLAIM);
        } else if (!Files.isRegularFile(file)) {
            throw cannotCarry(feed, file, "there is no such file", "check the path");
        }
        try (InputStream in = Files.newInputStream(file)) {
            String content = Base64.getEncoder().encodeToString(in.readNBytes(MAX_BYTES));
            bytesLeft -= content.length();
            files.put(path, content);
        } catch (IOException e) {
            throw cannotCarry(feed, file, "it cannot be read", "give this user the right to read it");
        }
        if (bytesLeft < 0) {
            throw cannotCarry(
                    feed,
                    file,
                    "it is too large for the ConfigMap, " + TOO_LARGE,
                    "gzip it, or feed it from cloudevents, kafka or a database");
        }
    }

    private static Path relative(String feed, String written) {
        if (written.equals("-")) {
            throw cannotCarry(feed, "standard input", "a pod has none", "feed it from cloudevents or kafka");
        }
        try {
            Path path = Path.of(written);
            boolean direct = climb(path) == climb(path.normalize()) && !written.matches("(.*/)?\\.\\.[^/].*");
            if (!path.isAbsolute() && direct) {
                return path.normalize();
            }
        } catch (InvalidPathException e) {
            throw cannotCarry(feed, written, "this system cannot open that path", "check its characters");
        }
        throw cannotCarry(
                feed,
                written,
                "a pod cannot have it at that path",
                "give the direct path from the pipeline file's folder\n  or " + ON_A_CLAIM);
    }

    private static long climb(Path path) {
        return IntStream.range(0, path.getNameCount())
                .filter(at -> path.getName(at).toString().equals(".."))
                .count();
    }

    /** Returns the text's size in the JSON that Go writes, which takes six bytes for each of {@code <>&}. */
    private static int jsonBytes(String text) {
        return text.getBytes(UTF_8).length
                + text.chars()
                        .map(c -> "<>&".indexOf(c) >= 0 ? 5 : "\"\\\n\t".indexOf(c) >= 0 ? 1 : 0)
                        .sum();
    }

    private static Failure cannotCarry(String feed, Object file, String cause, String fix) {
        return Failure.wrongCall("%s reads %s, but %s\n  %s".formatted(feed, file, cause, fix));
    }
}
