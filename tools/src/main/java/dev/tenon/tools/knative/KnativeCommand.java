package dev.tenon.tools.knative;

import static dev.tenon.tools.cli.OptionValues.duration;

import dev.tenon.core.value.Durations;
import dev.tenon.sql.Outline;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.OptionValues;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Connectors;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The {@code tenon knative} command, which checks its options and prints the {@link Manifests} of a pipeline. */
@RegisterForReflection
@Command(
        header = "Prints the manifests that deploy a pipeline on Knative.",
        description = "It reads no variable and makes no connection: each $${NAME} comes from a Secret in the cluster.",
        footer = "  tenon knative paid-orders.yaml --image example.com/tenon:1 --namespace shop | kubectl apply -f -")
public final class KnativeCommand implements Subcommand {
    private static final String DESTINATION = "broker:NAME, ksvc:NAME, kafkasink:NAME or an HTTP address";

    private static final List<String> CLAIM_FEATURES =
            List.of("kubernetes.podspec-persistent-volume-claim", "kubernetes.podspec-persistent-volume-write");

    private static final String NEEDS_OIDC =
            "# The ConfigMap config-features in knative-eventing must have this, or every event is refused:\n#   authentication-oidc: enabled\n";

    private static final List<String> OF_SERVICES = List.of(
            "--dead-letter",
            "--oidc",
            "--broker-address",
            "--min-scale",
            "--max-scale",
            "--readers",
            "--tick-period",
            "--unordered",
            "--retries",
            "--backoff",
            "--timeout");

    @Spec
    @Nullable
    CommandSpec spec;

    @Parameters(paramLabel = "PIPELINE", description = "The pipeline file.")
    Path file = Path.of("");

    @Option(
            names = "--image",
            required = true,
            paramLabel = "IMAGE",
            description = "Tenon's image, as the cluster pulls it.")
    String image = "";

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "Default: the one that kubectl applies to.")
    @Nullable
    String namespace;

    @Option(
            names = "--broker",
            paramLabel = "NAME",
            description = "The Broker that events come from. Default: default.")
    String broker = "default";

    @Option(
            names = "--redis-secret",
            paramLabel = "NAME",
            description = "The Secret whose key url holds the Redis URL. Default: tenon-redis.")
    String redisSecret = "tenon-redis";

    @Option(
            names = "--secret",
            paramLabel = "NAME",
            description = "The Secret with a key for each of the pipeline's variables. Default: the pipeline's name.")
    @Nullable
    String secret;

    @Option(
            names = "--sink",
            paramLabel = "SINK",
            description = "Where output goes: " + DESTINATION + ". Default: the Broker.")
    @Nullable
    String sink;

    @Option(
            names = "--sink-timeout",
            paramLabel = "DURATION",
            description = "How long the sink may take to answer. Default: 30s.")
    @Nullable
    String sinkTimeout;

    @Option(
            names = "--broker-address",
            paramLabel = "URL",
            description =
                    "With --sink, where the pods reach the Broker. Default: the usual addresses of Knative's own.")
    @Nullable
    String brokerAddress;

    @Option(
            names = "--oidc",
            description =
                    "Has the Services take events only from the pipeline's own Triggers and sources. Needs --namespace.")
    boolean oidc;

    @Option(
            names = "--dead-letter",
            paramLabel = "SINK",
            description = "Where an event goes after its last attempt. Default: a Service that logs it.")
    @Nullable
    String deadLetter;

    @Option(
            names = "--delta-claim",
            paramLabel = "NAME",
            description = "The PersistentVolumeClaim that holds the Delta tables. It is mounted at /delta.")
    @Nullable
    String deltaClaim;

    @Option(
            names = "--schedule",
            paramLabel = "CRON",
            description = "Prints a CronJob that runs it with --available-now, such as '0 * * * *', in UTC.")
    @Nullable
    String schedule;

    @Option(
            names = "--data-claim",
            paramLabel = "NAME",
            description = "The PersistentVolumeClaim that holds a CronJob's files. It is mounted at /data.")
    @Nullable
    String dataClaim;

    @Option(
            names = "--create",
            description = "Adds a Job that creates the pipeline's state. For the first deployment only.")
    boolean create;

    @Option(names = "--min-scale", paramLabel = "N", description = "The join function's fewest pods. Default: 0.")
    int minScale;

    @Option(names = "--max-scale", paramLabel = "N", description = "Its most pods; 0 is no limit. Default: 4.")
    int maxScale = 4;

    @Option(names = "--readers", paramLabel = "N", description = "The pods that read Kafka. Default: 1.")
    int readers = 1;

    @Option(names = "--memory", paramLabel = "SIZE", description = "Each pod's memory. Default: 512MB.")
    String memory = "512MB";

    @Option(
            names = "--tick-period",
            paramLabel = "DURATION",
            description = "The longest time between ticks: how often a ping wakes a join that has no pod. Default: 1d.")
    String tickPeriod = "1d";

    @Option(
            names = "--unordered",
            description =
                    "Gives each feed a Trigger with many events in flight, for volume. The watermark then waits out the whole redelivery window.")
    boolean unordered;

    @Option(
            names = "--retries",
            paramLabel = "N",
            description = "How often the Broker tries an event again. Default: 9.")
    int retries = 9;

    @Option(
            names = "--backoff",
            paramLabel = "DURATION",
            description = "The wait between attempts, which doubles each time. Default: 200ms.")
    String backoff = "200ms";

    @Option(names = "--timeout", paramLabel = "DURATION", description = "The limit of one attempt. Default: 15s.")
    String timeout = "15s";

    @Override
    public void run(Terminal terminal) throws IOException {
        Outline outline = Outline.load(file, Connectors.kinds());
        ManifestOptions options = options(outline);
        refuseOwnService("--sink", sink, outline);
        refuseOwnService("--dead-letter", deadLetter, outline);
        if (options.schedule() != null) {
            checkScheduled(outline, options.schedule());
        } else if (dataClaim != null) {
            throw Failure.wrongCall("--data-claim is for a CronJob: add --schedule CRON");
        } else {
            refuseOutputFiles(outline);
        }
        print(outline, options, terminal);
    }

    private void refuseOwnService(String option, @Nullable String text, Outline outline) {
        for (String part : List.of("join", "coordinator", "dead-letters")) {
            String service = new ResourceNames(outline.name()).of(part);
            if (text != null && Destinations.isService(text, service, namespace)) {
                throw Failure.wrongCall(
                        "%s names %s, a Service of this pipeline's own, where the events would be lost\n  name another sink, or leave %s out"
                                .formatted(option, service, option));
            }
        }
    }

    private void checkScheduled(Outline outline, CronSchedule when) {
        for (String option : OF_SERVICES) {
            if (spec != null && spec.commandLine().getParseResult().hasMatchedOption(option)) {
                throw Failure.wrongCall(option + " has no meaning for a CronJob: leave it out, or --schedule");
            }
        }
        for (Outline.Entry feed : outline.feeds()) {
            if (!feed.sourceKind().canCatchUp(feed.isTable())) {
                throw Failure.wrongCall(
                        "%s: %s comes from %s, which has no end for a scheduled run to stop at\n  feed it from kafka, delta or files, or leave --schedule out"
                                .formatted(file, feed.name(), feed.kind()));
            }
        }
        for (String path : outline.outputFiles()) {
            if (!path.equals("-") && (dataClaim == null || !Pods.isOnDataClaim(path))) {
                throw Failure.wrongCall(
                        "%s: %s would end with its pod\n  give it a path under %s, and add --data-claim NAME, a PersistentVolumeClaim"
                                .formatted(file, path, Pods.DATA_FOLDER));
            }
        }
        Duration life = outline.abandonAfter();
        if (life != null && when.longestGap().compareTo(life) >= 0) {
            throw Failure.wrongCall(
                    "--schedule leaves up to %s between runs, but the rows that %s keeps expire after %s\n  run it more often, or allow for missed runs, at the top of the file: abandon-after: %s"
                            .formatted(
                                    Durations.format(when.longestGap()),
                                    file,
                                    Durations.format(life),
                                    Durations.format(when.longestGap().multipliedBy(3))));
        }
    }

    private void refuseOutputFiles(Outline outline) {
        if (outline.to().contains("file")) {
            throw Failure.wrongCall(file + ": results go to a file, but a pod's files are read-only and end with it\n"
                    + "  post them instead: to: {cloudevents: {type: " + outline.name() + ".result}}");
        }
        outline.sides().forEach((key, kind) -> {
            if (kind.equals("file")) {
                throw Failure.wrongCall(
                        "%s: %s goes to a file, but a pod's files are read-only and end with it\n  use a topic instead: %s: {kafka: {bootstrap: HOST:PORT, topic: %s.%s}}"
                                .formatted(file, key, key, outline.name(), key));
            }
        });
    }

    private void print(Outline outline, ManifestOptions options, Terminal terminal) throws IOException {
        List<YamlMapping> resources =
                Manifests.of(outline, new ConfigMapFiles(file, outline, dataClaim != null), options, create);
        if (oidc) {
            Audiences.addTo(resources, namespaceForOidc());
        }
        String manifests = YamlText.of(resources);
        outline.warnings().forEach(terminal::warn);
        if (outline.to().contains("console")) {
            terminal.warn("results go to the pods' logs, which end with the pods\n"
                    + "  to post them, add: to: {cloudevents: {type: " + outline.name() + ".result}}");
        }
        if (hasClaimInService(options)) {
            terminal.warn(
                    "Knative refuses a Service with a volume claim unless two features are enabled, and kubectl applies the other objects all the same\n  first run: kubectl -n knative-serving patch configmap config-features -p '{\"data\":{\"%s\":\"enabled\",\"%s\":\"enabled\"}}'"
                            .formatted(CLAIM_FEATURES.toArray()));
        }
        terminal.print(header(outline, options)
                + (oidc ? NEEDS_OIDC : "")
                + (create ? "" : "# Its state must exist. For a first deployment, add --create.\n")
                + manifests);
    }

    private String namespaceForOidc() {
        if (namespace == null) {
            throw Failure.wrongCall(
                    "--oidc admits service accounts, whose names have the namespace in them: add --namespace NAME");
        }
        return namespace;
    }

    private @Nullable Duration sinkTimeout() {
        Duration limit = sinkTimeout == null ? null : duration("--sink-timeout", sinkTimeout);
        if (limit != null && limit.toMillis() < 1) {
            throw Failure.wrongCall("--sink-timeout must be 1ms or more");
        }
        return limit;
    }

    private @Nullable String brokerAddress(Outline outline) {
        if (brokerAddress != null) {
            return Destinations.address("--broker-address", brokerAddress).text("uri");
        } else if (sink == null
                || sink.equalsIgnoreCase("broker:" + broker)
                || Manifests.posted(outline).isEmpty()) {
            return null;
        }
        return namespace == null ? broker : namespace + "/" + broker;
    }

    private ManifestOptions options(Outline outline) {

        return new ManifestOptions(
                image(image),
                namespace == null ? null : ResourceNames.label("--namespace", namespace),
                ResourceNames.resource("--broker", broker),
                ResourceNames.resource("--redis-secret", redisSecret),
                secret == null ? new ResourceNames(outline.name()).whole() : ResourceNames.resource("--secret", secret),
                sink == null ? Destinations.broker(broker) : Destinations.parse("--sink", sink),
                sinkTimeout(),
                brokerAddress(outline),
                deadLetter == null ? null : deadLetterSink(deadLetter),
                outline.sharedFolders().isEmpty() ? null : deltaClaim(outline),
                dataClaim == null ? null : ResourceNames.resource("--data-claim", dataClaim),
                schedule == null ? null : CronSchedule.parse(schedule),
                new ManifestOptions.Scale(minScale, maxScale, readers, OptionValues.size("--memory", memory)),
                new TickPeriod(duration("--tick-period", tickPeriod)),
                new DeliverySpec(retries, duration("--backoff", backoff), duration("--timeout", timeout), unordered));
    }

    private String deltaClaim(Outline outline) {
        for (String path : outline.sharedFolders()) {
            if (!path.startsWith("${") && !Path.of(path).normalize().startsWith(Pods.DELTA_FOLDER)) {
                throw Failure.wrongCall(
                        "%s: the Delta table %s is not on the volume that the pods share\n  give it a path under %s, or one that starts with a variable"
                                .formatted(file, path, Pods.DELTA_FOLDER));
            }
        }
        if (deltaClaim == null) {
            throw Failure.wrongCall(
                    file
                            + " uses Delta tables, which all pods must reach: add --delta-claim NAME, a ReadWriteMany PersistentVolumeClaim");
        }
        return ResourceNames.resource("--delta-claim", deltaClaim);
    }

    private YamlMapping deadLetterSink(String text) {
        if (text.equalsIgnoreCase("broker:" + broker)) {
            throw Failure.wrongCall(
                    "--dead-letter names the Broker that events come from, so they would circle for ever: name another sink");
        }
        return Destinations.parse("--dead-letter", text);
    }

    /** Builds the comment that heads the manifests. Its names have been checked, so none can end the comment. */
    private static String header(Outline outline, ManifestOptions options) {
        StringBuilder header = new StringBuilder("# Made by tenon knative. Its namespace must hold:\n");
        if (options.schedule() == null || Manifests.postsEvents(outline)) {
            header.append("#   Broker %s, unless no event comes from it or goes to it\n".formatted(options.broker()));
        }
        if (options.dataClaim() != null) {
            header.append("#   PersistentVolumeClaim %s, with its files\n".formatted(options.dataClaim()));
        }
        header.append("#   Secret %s, with the key %s\n".formatted(options.redisSecret(), Pods.REDIS_KEY));
        if (options.deltaClaim() != null) {
            header.append(
                    "#   PersistentVolumeClaim %s, which all pods can write to\n".formatted(options.deltaClaim()));
        }
        outline.variables()
                .forEach((name, required) -> header.append("#   Secret %s, with the key %s%s\n"
                        .formatted(options.secret(), name, required ? "" : ", unless its default will do")));
        if (hasClaimInService(options)) {
            header.append("# The ConfigMap config-features in knative-serving must have:\n");
            CLAIM_FEATURES.forEach(feature -> header.append("#   %s: enabled\n".formatted(feature)));
        }
        return header.toString();
    }

    private static boolean hasClaimInService(ManifestOptions options) {
        return options.deltaClaim() != null && options.schedule() == null;
    }

    private static String image(String name) {
        if (!name.matches("[A-Za-z0-9\\[][\\w.:/@\\]-]*") || name.contains("://")) {
            throw Failure.wrongCall("--image is not an image's name: give one such as example.com/tenon:1");
        }
        return name;
    }
}
