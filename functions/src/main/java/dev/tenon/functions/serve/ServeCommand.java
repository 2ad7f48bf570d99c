package dev.tenon.functions.serve;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Limit;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.EngineSettings;
import dev.tenon.tools.auth.OidcOptions;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.OptionValues;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Addresses;
import dev.tenon.tools.wiring.CreateOption;
import dev.tenon.tools.wiring.EphemeralOption;
import dev.tenon.tools.wiring.FileUses;
import dev.tenon.tools.wiring.FormatOption;
import dev.tenon.tools.wiring.PipelineFiles;
import dev.tenon.tools.wiring.RedisOption;
import dev.tenon.tools.wiring.ReplicasOption;
import dev.tenon.tools.wiring.Sources;
import dev.tenon.tools.wiring.StateLocation;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tenon serve}. */
@RegisterForReflection
@Command(
        header = "Serves pipelines as functions that take CloudEvents over HTTP.",
        description =
                "Events are posted to K_SINK, and while that is not set they wait in Redis or, with no Redis, are printed. With TENON_TOKEN set, every request but those for health needs it as a Bearer token.",
        footer = {
            "  tenon serve paid-orders.yaml --port 8080",
            "  K_SINK=http://localhost:9000 tenon serve pipelines/*.yaml --redis redis://localhost:6379"
        })
public final class ServeCommand implements Subcommand {

    @Parameters(arity = "1..*", paramLabel = "PIPELINE", description = "Pipeline files.")
    List<Path> files = new ArrayList<>();

    @Option(names = "--port", paramLabel = "N", description = "The port; 0 takes a free one. Default: PORT, or 8080.")
    @Nullable
    String port;

    @Option(
            names = "--host",
            paramLabel = "ADDRESS",
            description = "The address to listen on. Default: 127.0.0.1, or 0.0.0.0 under Knative.")
    @Nullable
    String host;

    @Mixin
    RedisOption redis = new RedisOption();

    @Mixin
    EphemeralOption ephemeral = new EphemeralOption();

    @Mixin
    ReplicasOption replicas = new ReplicasOption();

    @Mixin
    CreateOption creation = new CreateOption();

    @Option(
            names = "--no-auth",
            description = "Accepts that anyone who can reach --host can send events and read rows.")
    boolean noAuth;

    @Option(
            names = "--no-events",
            description = "Takes no events over HTTP. All but health is then closed, unless TENON_READ_TOKEN is set.")
    boolean noEvents;

    @Mixin
    OidcOptions oidc = new OidcOptions();

    @Mixin
    FormatOption format = new FormatOption();

    @Option(
            names = "--role",
            paramLabel = "ROLE",
            description =
                    "all (the default), join (has no timer), coordinator (takes ticks alone) or cdc (reads the databases).")
    String role = "all";

    @Option(
            names = "--tick-every",
            paramLabel = "DURATION|never",
            description = "How often this process ticks by itself. Default: 1s.")
    @Nullable
    String tickEvery;

    @Option(
            names = "--coordinate",
            description = "Gives any role a timer, and lets only the replica that holds a lease tick by it.")
    boolean coordinate;

    @Option(
            names = "--sleeps-for",
            paramLabel = "DURATION",
            description =
                    "With --coordinate, for a Knative Service that a ping wakes this often: keeps it up, or sets an alarm, while something is due.")
    @Nullable
    String sleepsFor;

    @Option(
            names = "--tick-period",
            paramLabel = "DURATION",
            description =
                    "How often ticks come from outside, to a process that may sleep between them. Such a gap counts as running time.")
    String tickPeriod = "0s";

    @Option(
            names = "--redelivery-window",
            paramLabel = "DURATION",
            description = "Holds the watermark back this long, so that a broker's retry is not late. Default: 0s.")
    String redeliveryWindow = "0s";

    @Option(
            names = "--marks",
            description =
                    "Measures the redelivery window with marks, which one ordered Trigger of Knative's Kafka broker must bring back with all events. On another Broker, --redelivery-window holds.")
    boolean marks;

    @Option(
            names = "--deduplicate",
            paramLabel = "DURATION",
            description = "Remembers event ids at least this long, whatever a pipeline's own deduplicate says.")
    String deduplicate = "0s";

    @Option(
            names = "--max-state",
            paramLabel = "SIZE",
            description =
                    "Past this much state in a pipeline, events get 503, but for those that let the watermark move. Default: TENON_MAX_STATE_BYTES, or half of Redis's maxmemory.")
    @Nullable
    String maxState;

    @Option(
            names = "--max-outbox",
            paramLabel = "SIZE",
            description = "Past this much output that the sink has not taken, events get 503. Default: 64MB.")
    @Nullable
    String maxOutbox;

    @Option(
            names = "--max-event-size",
            paramLabel = "SIZE",
            description = "The largest event or batch; a larger one gets 413. Default: TENON_MAX_EVENT_BYTES, or 10MB.")
    @Nullable
    String maxEventSize;

    @Override
    public void run(Terminal terminal) throws IOException {
        run(terminal, Server::run);
    }

    /** Checks the options, and hands the server what they ask for. */
    void run(Terminal terminal, BiConsumer<Deployment, InetSocketAddress> server) throws IOException {
        Role part = Role.parse(role);
        Deployment.TickSchedule timing = timing(part);
        EngineSettings settings = settings(terminal);
        long maxRequestBytes = OptionValues.limit(Limit.EVENT_BYTES, "--max-event-size", maxEventSize, terminal);
        Duration remembered = OptionValues.duration("--deduplicate", deduplicate);
        List<Pipeline> pipelines = PipelineFiles.loadAll(files, terminal).stream()
                .map(pipeline -> pipeline.deduplicatingAtLeast(remembered))
                .toList();
        pipelines.forEach(ServeCommand::checkFeeds);
        checkFiles(pipelines);
        InetSocketAddress address = Addresses.free(host, port, terminal);
        Access access = Access.of(terminal, address.getAddress(), noAuth, noEvents, oidc.rule());
        String ip = address.getAddress().getHostAddress();
        String shown = "http://" + (ip.contains(":") ? "[" + ip + "]" : ip) + ":" + address.getPort();
        StateLocation state = replicas.applyTo(redis.toRun(terminal, filesByName(pipelines), ephemeral, true));
        Terminal printing = format.applyTo(terminal, pipelines);
        Deployment deployment = new Deployment(
                pipelines, part, settings, marks, timing, state, creation, access, shown, maxRequestBytes, printing);
        server.accept(deployment, address);
    }

    private Map<String, Path> filesByName(List<Pipeline> pipelines) {
        Map<String, Path> named = new LinkedHashMap<>();
        for (int i = 0; i < pipelines.size(); i++) {
            named.put(pipelines.get(i).name(), files.get(i));
        }
        return named;
    }

    private static void checkFeeds(Pipeline pipeline) {
        for (Feed feed : pipeline.feeds()) {
            if (feed.from() == null) {
                throw Failure.wrongCall("%s: nothing feeds %s\n  add to it: from: {cloudevents: {type: %s.%s}}"
                        .formatted(pipeline.name(), feed.name(), pipeline.name(), feed.name()));
            }
        }
    }

    private void checkFiles(List<Pipeline> pipelines) {
        FileUses uses = new FileUses();
        for (int i = 0; i < pipelines.size(); i++) {
            uses.addPipeline(files.get(i), pipelines.get(i));
            uses.addInputs(Sources.of(pipelines.get(i)));
        }
    }

    private Deployment.TickSchedule timing(Role part) {
        if (coordinate && "never".equals(tickEvery)) {
            throw Failure.wrongCall("--coordinate ticks by a timer: leave it out, or --tick-every never");
        } else if (sleepsFor != null && !coordinate) {
            throw Failure.wrongCall("--sleeps-for is for a replica that ticks by lease: add --coordinate");
        }
        return new Deployment.TickSchedule(
                timer(part),
                coordinate,
                Optional.ofNullable(sleepsFor).map(text -> OptionValues.duration("--sleeps-for", text)));
    }

    private Optional<Duration> timer(Role part) {
        boolean hasTimer = coordinate || part.hasTimer();
        if ("never".equals(tickEvery) || (tickEvery == null && !hasTimer)) {
            return Optional.empty();
        }
        if (!hasTimer) {
            throw Failure.wrongCall("a replica with --role " + part.word()
                    + " has no timer: leave out --tick-every, or add --coordinate");
        }
        Duration every = OptionValues.duration("--tick-every", tickEvery == null ? "1s" : tickEvery);
        if (every.toMillis() < 1) {
            throw Failure.wrongCall("--tick-every must be 1ms or more, or never");
        }
        return Optional.of(every);
    }

    private EngineSettings settings(Terminal terminal) {
        long maxStateBytes = OptionValues.limit(Limit.STATE_BYTES, "--max-state", maxState, terminal);
        return new EngineSettings(
                OptionValues.duration("--redelivery-window", redeliveryWindow),
                OptionValues.duration("--tick-period", tickPeriod),
                () -> maxStateBytes,
                OptionValues.limit(Limit.OUTBOX_BYTES, "--max-outbox", maxOutbox, terminal),
                Limit.KEY_ROWS.in(terminal.environment()),
                Limit.DEAD_LETTER_BYTES.in(terminal.environment()),
                Limit.RESULT_BYTES.in(terminal.environment()));
    }
}
