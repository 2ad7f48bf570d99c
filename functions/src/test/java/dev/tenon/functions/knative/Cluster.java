package dev.tenon.functions.knative;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Sink;
import dev.tenon.tools.cli.Terminals;
import dev.tenon.tools.wiring.Http;
import dev.tenon.tools.wiring.PipelineFiles;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A namespace with Knative Serving and Eventing, simulated in this JVM. It follows what Knative does, and knows a
 * pipeline only by its manifests. Its pods run the classes of {@code tenon serve}. With {@code -Dtrace=true}, it prints
 * every request.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Callbacks carry the outcomes.
public final class Cluster implements AutoCloseable {
    public enum BrokerClass {
        KAFKA("kafka-broker-ingress", 404),
        IN_MEMORY("broker-ingress", 400);

        private final String host;
        private final int badPathStatus;

        BrokerClass(String ingress, int badPathStatus) {
            this.host = ingress + ".knative-eventing.svc.cluster.local";
            this.badPathStatus = badPathStatus;
        }
    }

    public static final String NAMESPACE = "shop";
    public static final Instant START = Instant.parse("2031-03-03T09:00:00Z");
    private static final boolean TRACES = Boolean.getBoolean("trace");
    private static final int LINES_SHOWN = 60;

    final Scheduler scheduler;
    final Network network;
    final Issuer issuer;
    private final long seed;
    private final BrokerClass brokerClass;
    private final Redis redis;
    private final Map<String, JsonNode> resources = new LinkedHashMap<>();
    private final Map<String, Broker> brokers = new HashMap<>();
    private final Map<String, Service> services = new LinkedHashMap<>();
    private final Subscriber deadLetters;
    private final List<String> log = new ArrayList<>();
    private final List<Throwable> crashes = new ArrayList<>();
    private final Set<String> unacknowledged = new HashSet<>();
    private Duration startTime = Duration.ofSeconds(3);
    private boolean hasOidc;
    private double lostRequests;

    public Cluster(BrokerClass brokerClass, long seed) {
        this.brokerClass = brokerClass;
        this.seed = seed;
        scheduler = new Scheduler(START, seed);
        network = new Network(scheduler);
        issuer = new Issuer(scheduler);
        deadLetters = new Subscriber(scheduler);
        redis = new Redis(new PodPlatform(this, null));
        network.listen(brokerClass.host, this::ingress);
        network.listen(URI.create(Issuer.ADDRESS).getHost(), issuer::serve);
        ObjectNode authority = Manifests.JSON.createObjectNode();
        authority.putObject("data").put("ca.crt", "the simulated network has no TLS");
        resources.put("ConfigMap/kube-root-ca.crt", authority);
    }

    /** Turns on Eventing's {@code authentication-oidc}: Brokers ask for a token, and senders are given one. */
    public void enableOidc() {
        hasOidc = true;
    }

    /** The time from a pod's creation to its process's start. */
    public void setStartTime(Duration time) {
        startTime = time;
    }

    /** This share of the Triggers' attempts breaks off: half of them before they arrive, and half afterwards. */
    public void breakConnections(double share) {
        lostRequests = share;
    }

    /** Applies the resources one by one, as kubectl does, and waits until every Service is ready. */
    public void apply(Manifests manifests) {
        for (JsonNode resource : manifests.resources()) {
            JsonNode earlier = resources.put(Manifests.kind(resource) + "/" + Manifests.name(resource), resource);
            scheduler.after(Duration.ZERO, () -> reconcile(resource, earlier == null));
            run(Duration.ofMillis(50));
        }
        runUntil(
                "every Service is ready",
                Duration.ofMinutes(5),
                () -> services.values().stream().allMatch(Service::isReady));
    }

    public Instant now() {
        return scheduler.now();
    }

    public void run(Duration time) {
        scheduler.run(time, () -> false);
    }

    /** Gives the time that it took, or fails. */
    public Duration runUntil(String what, Duration limit, BooleanSupplier condition) {
        Instant from = now();
        if (!scheduler.run(limit, condition)) {
            throw new AssertionError("not within %s: %s%n%s".formatted(limit, what, this));
        }
        return Duration.between(from, now());
    }

    public void after(Duration delay, Runnable action) {
        scheduler.after(delay, action);
    }

    /** Posts to the default Broker as a producer does, until it is accepted. */
    public void publish(Event event) {
        Optional<String> token =
                hasOidc ? Optional.of(issuer.token("producer", audienceOf("default"))) : Optional.empty();
        network.send(event.postTo(addressOf("default"), token, Duration.ofHours(1)))
                .whenComplete((reply, thrown) -> {
                    if (reply == null || reply.status() != 202) {
                        after(Duration.ofSeconds(1), () -> publish(event));
                    }
                });
    }

    /** Posts straight to a Service, with no token, as any pod can. Gives the status. */
    public int postTo(String service, Event event) {
        CompletableFuture<Http.Reply> reply = network.send(
                event.postTo(URI.create("http://" + hostOf(service)), Optional.empty(), Duration.ofMinutes(1)));
        runUntil("an answer", Duration.ofMinutes(2), reply::isDone);
        return reply.join().status();
    }

    /** A server at {@code http://HOST}. */
    public Subscriber host(String host) {
        Subscriber subscriber = new Subscriber(scheduler);
        network.listen(host, subscriber::receive);
        return subscriber;
    }

    /** Somebody else's Trigger for one type, with so many retries and no dead-letter sink. */
    public Subscriber subscribe(String broker, String type, int retries) {
        String name = "subscriber-" + resources.size();
        ObjectNode trigger = Manifests.JSON.createObjectNode();
        ObjectNode spec = trigger.putObject("spec");
        spec.putObject("filter").putObject("attributes").put("type", type);
        spec.putObject("subscriber").put("uri", "http://" + name);
        spec.putObject("delivery").put("retry", retries);
        resources.put("Trigger/" + name, trigger);
        broker(broker).subscribe(name, new Trigger(this, trigger));
        return host(name);
    }

    /** Every name is a Broker's. */
    public Broker broker(String name) {
        return brokers.computeIfAbsent(
                name, unused -> brokerClass == BrokerClass.KAFKA ? new KafkaBroker(this) : new InMemoryBroker(this));
    }

    public KafkaBroker kafka() {
        return (KafkaBroker) broker("default");
    }

    public Service service(String name) {
        return requireNonNull(services.get(name), name);
    }

    /** Those that run {@code tenon serve}. */
    public Collection<Service> services() {
        return services.values();
    }

    /** Stands for the Service that runs {@code tenon dead-letters}. */
    public Subscriber deadLetters() {
        return deadLetters;
    }

    public Redis redis() {
        return redis;
    }

    /** Why processes have ended by themselves. */
    public List<Throwable> crashes() {
        return crashes;
    }

    /** What befell the pods, and what they said. */
    public List<String> log() {
        return log;
    }

    @Override
    public void close() {
        scheduler.close();
    }

    /** The seed and the end of the log, for a failure's message. */
    @Override
    public String toString() {
        return "seed " + seed + "\n"
                + String.join("\n", log.subList(Math.max(0, log.size() - LINES_SHOWN), log.size()));
    }

    /** Whether a subscriber took this event, and a broken connection kept that from the Broker. */
    boolean lostAcknowledgementOf(String id) {
        return unacknowledged.contains(id);
    }

    boolean hasOidc() {
        return hasOidc;
    }

    Duration startTime() {
        return startTime;
    }

    JsonNode resource(String kind, String name) {
        return requireNonNull(resources.get(kind + "/" + name), name);
    }

    @SuppressWarnings("ReferenceEquality") // An equal one that was applied later has taken over.
    boolean isCurrent(JsonNode resource) {
        return resource(Manifests.kind(resource), Manifests.name(resource)) == resource;
    }

    void log(String line) {
        log.add(now().truncatedTo(ChronoUnit.MILLIS) + " " + line);
        trace(() -> line);
    }

    void trace(Supplier<String> line) {
        if (TRACES) {
            System.out.println(now() + " " + line.get());
        }
    }

    void crashed(String pod, Throwable cause) {
        log(pod + " has exited: " + cause);
        crashes.add(cause);
    }

    URI resolve(JsonNode destination) {
        String name = destination.at("/ref/name").asText();
        URI base = switch (destination.at("/ref/kind").asText()) {
            case "" -> URI.create(destination.get("uri").asText());
            case "Broker" -> addressOf(name);
            default -> URI.create("http://" + hostOf(name) + "/");
        };
        return destination.has("uri") ? base.resolve(destination.get("uri").asText()) : base;
    }

    /** A sender has a token only for a destination with an audience. A Broker has one of its own. */
    Optional<String> tokenFor(JsonNode sender, JsonNode destination) {
        String audience = destination
                .path("audience")
                .asText(
                        destination.at("/ref/kind").asText().equals("Broker")
                                ? audienceOf(destination.at("/ref/name").asText())
                                : "");
        return hasOidc && !audience.isEmpty()
                ? Optional.of(issuer.token(Issuer.accountOf(sender), audience))
                : Optional.empty();
    }

    /** One post by a Trigger or a source. The reply is null after a timeout or a broken connection. */
    void post(JsonNode sender, JsonNode destination, Event event, Duration timeout, Consumer<Http.Reply> then) {
        double luck = destination.equals(sender.at("/spec/subscriber"))
                ? scheduler.random().nextDouble()
                : 1;
        if (luck < lostRequests / 2) {
            scheduler.afterHop(() -> then.accept(null));
            return;
        }
        boolean losesReply = luck < lostRequests;
        network.send(event.postTo(resolve(destination), tokenFor(sender, destination), timeout))
                .whenComplete((reply, thrown) -> {
                    if (losesReply && reply != null && reply.status() / 100 == 2) {
                        unacknowledged.add(event.id());
                    }
                    after(Duration.ZERO, () -> then.accept(losesReply ? null : reply));
                });
    }

    private void reconcile(JsonNode resource, boolean isNew) {
        String name = Manifests.name(resource);
        switch (Manifests.kind(resource)) {
            case "ConfigMap" -> {}
            case "Service" -> reconcileService(name);
            case "SinkBinding" ->
                reconcileService(resource.at("/spec/subject/name").asText());
            case "Trigger" -> broker(resource.at("/spec/broker").asText()).subscribe(name, new Trigger(this, resource));
            case "PingSource" -> new PingSource(this, resource).scheduleNext();
            case "Job" -> {
                if (isNew) {
                    after(startTime.dividedBy(2), () -> createState(resource.at("/spec/template/spec")));
                }
            }
            default -> throw new AssertionError("a " + Manifests.kind(resource) + " is not simulated");
        }
    }

    private void reconcileService(String name) {
        JsonNode service = resources.get("Service/" + name);
        if (service == null) {
            return;
        }
        JsonNode template = service.at("/spec/template");
        if (template.at("/spec/containers/0/args/0").asText().equals("dead-letters")) {
            network.listen(hostOf(name), deadLetters::receive);
            return;
        }
        Optional<JsonNode> binding = resources.values().stream()
                .filter(resource -> resource.at("/spec/subject/name").asText().equals(name))
                .findFirst();
        services.computeIfAbsent(name, unused -> new Service(this, name)).reconcile(template, binding);
        network.listen(hostOf(name), service(name)::receive);
    }

    /** What the Job's {@code tenon create} does. */
    private void createState(JsonNode pod) {
        Container container = new Container(this, pod, Optional.empty());
        assertThat(container.arguments().get(0)).isEqualTo("create");
        Pipeline pipeline = PipelineFiles.load(Path.of(container.arguments().get(1)), Terminals.QUIET);
        Sink nowhere = (sequence, outputs) -> new CompletableFuture<>();
        new Engine(
                        pipeline,
                        redis.of(pipeline.name()),
                        nowhere,
                        new PodPlatform(this, container),
                        EngineSettings.DEFAULT,
                        Runnable::run)
                .open(Feed::from);
    }

    private void ingress(Network.Call call) {
        String[] path = call.request().address().getPath().split("/", -1);
        if (path.length != 3) {
            call.answer(brokerClass.badPathStatus);
        } else if (!path[1].equals(NAMESPACE)) {
            call.answer(404);
        } else {
            broker(path[2]).receive(call, audienceOf(path[2]));
        }
    }

    private URI addressOf(String broker) {
        return URI.create("http://" + brokerClass.host + "/" + NAMESPACE + "/" + broker);
    }

    private static String audienceOf(String broker) {
        return "eventing.knative.dev/broker/" + NAMESPACE + "/" + broker;
    }

    private static String hostOf(String service) {
        return service + "." + NAMESPACE + ".svc.cluster.local";
    }
}
