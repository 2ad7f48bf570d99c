package dev.tenon.functions.run;

import dev.tenon.functions.cli.Failure;
import dev.tenon.functions.cli.Subcommand;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.functions.wiring.FileUses;
import dev.tenon.functions.wiring.PipelineFiles;
import dev.tenon.functions.wiring.RedisOption;
import dev.tenon.functions.wiring.ReplicasOption;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Pipeline;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tenon run}. */
@RegisterForReflection
@Command(
        header = "Joins files to their end, and prints the results as JSON Lines.",
        description =
                "Files are .jsonl, .json, .csv or .tsv, each also gzipped. With --redis, a run that was interrupted goes on where it stopped.",
        footer = {
            "  tenon run paid-orders.yaml --input orders=orders.csv --input payments=payments.jsonl.gz",
            "  tail -f payments.jsonl | tenon run paid-orders.yaml --input payments=- --late late.jsonl"
        })
public final class RunCommand implements Subcommand {
    @Parameters(paramLabel = "PIPELINE", description = "The pipeline file.")
    Path file = Path.of("");

    @Option(
            names = "--input",
            paramLabel = "NAME=FILE",
            description = "Reads a source or table from this file, in place of its from; - is standard input.")
    List<String> inputs = new ArrayList<>();

    @Option(names = "--late", paramLabel = "FILE", description = "Writes late rows here.")
    @Nullable
    String late;

    @Option(names = "--rejected", paramLabel = "FILE", description = "Writes rejected rows here, each with its reason.")
    @Nullable
    String rejected;

    @Mixin
    RedisOption redis = new RedisOption();

    @Mixin
    ReplicasOption replicas = new ReplicasOption();

    @Override
    public void run(Terminal terminal) throws IOException {
        Pipeline pipeline = PipelineFiles.load(file, terminal);
        Map<String, From> origins = origins(pipeline);
        checkFiles(pipeline, origins);
        new Run(
                        new Run.Request(
                                file, pipeline, origins, late, rejected, replicas.applyTo(redis.location(terminal))),
                        terminal)
                .execute();
    }

    /** Each feed's {@code from}, by its name, once {@code --input} has had its say. */
    private Map<String, From> origins(Pipeline pipeline) {
        Map<String, From> origins = new LinkedHashMap<>();
        for (String input : inputs) {
            String[] parts = input.split("=", 2);
            if (parts.length < 2 || parts[1].isEmpty()) {
                throw Failure.wrongCall("--input %s is not NAME=FILE: write, for example, --input %s=FILE"
                        .formatted(input, pipeline.feeds().get(0).name()));
            }
            String name = feedCalled(parts[0], pipeline).name();
            if (origins.put(name, new From.File(atHome(parts[1]))) != null) {
                throw Failure.wrongCall("--input names %s twice: give it one file, or pipe several to --input %s=-"
                        .formatted(name, name));
            }
        }
        for (Feed feed : pipeline.feeds()) {
            From from = origins.getOrDefault(feed.name(), feed.from());
            if (from == null) {
                throw Failure.wrongCall("nothing feeds %s: add --input %s=FILE".formatted(feed.name(), feed.name()));
            } else if (from instanceof From.CloudEvents) {
                throw Failure.wrongCall(
                        "%s takes CloudEvents, which only tenon serve receives: to read a file in their place, add --input %s=FILE"
                                .formatted(feed.name(), feed.name()));
            }
            origins.put(feed.name(), from);
        }
        return origins;
    }

    /** A shell leaves the tilde of {@code NAME=~/FILE} alone, unless it is bash. */
    private static String atHome(String path) {
        return path.startsWith("~/") ? System.getProperty("user.home") + path.substring(1) : path;
    }

    private static Feed feedCalled(String name, Pipeline pipeline) {
        return pipeline.feed(name)
                .or(() -> pipeline.feeds().stream()
                        .filter(feed -> feed.name().equalsIgnoreCase(name))
                        .findFirst())
                .orElseThrow(() -> Failure.wrongCall("--input: %s has no source or table %s; it has %s"
                        .formatted(
                                pipeline.name(),
                                name,
                                pipeline.feeds().stream().map(Feed::name).collect(Collectors.joining(", ")))));
    }

    private void checkFiles(Pipeline pipeline, Map<String, From> origins) {
        FileUses uses = new FileUses();
        origins.forEach((name, from) -> {
            if (from instanceof From.File input) {
                uses.reads(input.path(), "the input " + name);
            }
        });
        uses.addPipeline(file, pipeline);
        if (late != null) {
            uses.writes(late, "--late");
        }
        if (rejected != null && !rejected.equals(late)) {
            uses.writes(rejected, "--rejected");
        }
    }
}
