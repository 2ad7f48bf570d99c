package dev.tenon.functions.knative;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.functions.serve.InJvmServer;
import dev.tenon.tools.cli.Terminal;
import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;

/** One pod of a revision, with its queue-proxy. */
@SuppressWarnings("FutureReturnValueIgnored") // Callbacks carry the outcomes.
public final class Pod {
    /** The preStop hook holds SIGTERM back for this long. The process runs on meanwhile, but is sent no request. */
    private static final Duration DRAIN = Duration.ofSeconds(30);

    private static final Duration PROBE_PERIOD = Duration.ofMillis(250);
    private static final Duration RESTART_DELAY = Duration.ofSeconds(10);
    private static final Duration TOKEN_CHECK = Duration.ofMinutes(5);

    private final Cluster cluster;
    private final Revision revision;
    private final String name;
    private final Instant created;
    private final Container container;
    private final Set<Network.Call> open = new LinkedHashSet<>();
    private PodPlatform platform;
    private InJvmServer server;
    private Instant ended;
    private boolean isReady;
    private boolean isDraining;

    Pod(Cluster cluster, Revision revision, String name, Container container) {
        this.cluster = cluster;
        this.revision = revision;
        this.name = name;
        this.container = container;
        created = cluster.now();
        cluster.log(name + " is created");
        startAfter(cluster.startTime());
    }

    public boolean hasSink() {
        return container.environment().containsKey("K_SINK");
    }

    /** When its ticks have committed. */
    public List<Instant> tickCommits() {
        return platform.tickCommits();
    }

    /** Ends at once, as when its node is lost. Its open requests get 502. */
    public void kill() {
        if (ended == null) {
            ended = cluster.now();
            endProcess();
            cluster.log(name + " is gone");
        }
    }

    /** Takes it out of its route, and then sends SIGTERM, as a scale-down or an eviction does. */
    public void drain() {
        if (!isDraining) {
            isDraining = true;
            cluster.log(name + " is draining");
            cluster.scheduler.after(DRAIN, this::terminate);
            cluster.scheduler.after(revision.timeout(), this::kill);
        }
    }

    boolean exists() {
        return ended == null;
    }

    boolean isWanted() {
        return exists() && !isDraining;
    }

    boolean takesRequests() {
        return isWanted() && isReady;
    }

    /** For how long it has existed since this moment. */
    Duration timeSince(Instant from) {
        Duration time = Duration.between(created.isAfter(from) ? created : from, ended == null ? cluster.now() : ended);
        return time.isNegative() ? Duration.ZERO : time;
    }

    void handle(Network.Call call) {
        open.add(call);
        platform.execute(() -> server.handle(call.request()).whenComplete((reply, thrown) -> {
            open.remove(call);
            if (thrown != null) {
                cluster.scheduler.fail(thrown);
            } else {
                cluster.trace(() -> "%s answers %d to %s"
                        .formatted(name, reply.status(), call.request().headers()));
                call.answer(reply);
            }
        }));
    }

    private void startAfter(Duration delay) {
        platform = new PodPlatform(cluster, container);
        platform.later(delay, this::start);
    }

    private void start() {
        Map<String, String> environment = container.environment();
        environment.putAll(revision.environment());
        environment.putAll(Map.of(
                "HOSTNAME",
                name,
                "PORT",
                "0",
                "KUBERNETES_SERVICE_HOST",
                "kubernetes.default.svc",
                "KUBERNETES_SERVICE_PORT",
                "443"));
        PrintStream log = new PrintStream(OutputStream.nullOutputStream()) {
            @Override
            public void println(String line) {
                cluster.log(name + " says " + line);
            }
        };
        List<String> arguments = container.arguments();
        assertThat(arguments.get(0)).isEqualTo("serve");
        server = new InJvmServer(
                arguments.subList(1, arguments.size()),
                new Terminal(OutputStream.nullOutputStream(), log, environment, false),
                platform,
                () -> platform.execute(this::restartIfFailed));
        if (!restartIfFailed()) {
            platform.timer("kubelet").every(TOKEN_CHECK, container::mount);
            platform.timer("kubelet").every(PROBE_PERIOD, this::probe);
        }
    }

    private boolean restartIfFailed() {
        try {
            server.throwIfFailed();
            return false;
        } catch (CompletionException failure) {
            cluster.crashed(name, failure.getCause());
            endProcess();
            startAfter(RESTART_DELAY);
            return true;
        }
    }

    private void probe() {
        isReady = server.isReady();
        revision.release();
    }

    private void terminate() {
        if (!open.isEmpty()) {
            cluster.scheduler.after(PROBE_PERIOD, this::terminate);
        } else if (exists()) {
            if (server != null) {
                server.stop();
            }
            kill();
        }
    }

    private void endProcess() {
        platform.end();
        server = null;
        isReady = false;
        open.forEach(call -> call.answer(502));
        open.clear();
    }
}
