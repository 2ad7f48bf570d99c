package dev.tenon.functions.knative;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.tools.wiring.Http;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/** One revision of a Service, with the activator in front of it and the autoscaler behind. */
@SuppressWarnings("FutureReturnValueIgnored") // Callbacks carry the outcomes.
final class Revision {
    private static final Duration AUTOSCALER_PERIOD = Duration.ofSeconds(2);
    private static final int REQUESTS_PER_POD = 70;

    private final Cluster cluster;
    private final Service service;
    private final String name;
    private final JsonNode template;
    private final Optional<JsonNode> binding;
    private final List<Pod> pods = new ArrayList<>();
    private final Queue<Network.Call> held = new ArrayDeque<>();
    private int inFlight;
    private Instant lastBusy;
    private boolean hasBeenReady;
    private boolean isScaling;

    Revision(Cluster cluster, Service service, String name, JsonNode template, Optional<JsonNode> binding) {
        this.cluster = cluster;
        this.service = service;
        this.name = name;
        this.template = template;
        this.binding = binding;
        lastBusy = cluster.now();
    }

    boolean isOf(JsonNode otherTemplate, Optional<JsonNode> otherBinding) {
        return template.equals(otherTemplate) && binding.equals(otherBinding);
    }

    List<Pod> pods() {
        return pods;
    }

    boolean hasBeenReady() {
        return hasBeenReady;
    }

    Map<String, String> environment() {
        return Map.of("K_SERVICE", service.name(), "K_CONFIGURATION", service.name(), "K_REVISION", name);
    }

    Duration timeout() {
        return Duration.ofSeconds(template.at("/spec/timeoutSeconds").asInt(300));
    }

    /** A request is held until a pod is ready or the revision's own limit is reached, even if its sender has gone. */
    void receive(Network.Call outer) {
        Network.Call call = new Network.Call(outer.request(), new CompletableFuture<>(), cluster.scheduler);
        inFlight++;
        call.reply().thenAccept(reply -> {
            inFlight--;
            lastBusy = cluster.now();
            held.remove(call);
            outer.answer(reply);
        });
        int limit = template.at("/spec/responseStartTimeoutSeconds").asInt(Integer.MAX_VALUE);
        cluster.scheduler.after(
                Duration.ofSeconds(Math.min(limit, timeout().toSeconds())),
                () -> call.reply().complete(new Http.Reply(504, "activator request timeout".getBytes(UTF_8))));
        held.add(call);
        release();
        wake();
    }

    /** Hands the held requests to the pods that are ready. */
    void release() {
        if (!held.isEmpty() || !hasBeenReady) {
            List<Pod> ready = pods.stream().filter(Pod::takesRequests).toList();
            hasBeenReady |= !ready.isEmpty();
            while (!ready.isEmpty() && !held.isEmpty()) {
                ready.get(cluster.scheduler.random().nextInt(ready.size())).handle(held.remove());
            }
        }
    }

    void wake() {
        if (!isScaling) {
            isScaling = true;
            cluster.scheduler.afterHop(this::scale);
        }
    }

    private void scale() {
        List<Pod> running = pods.stream().filter(Pod::isWanted).toList();
        int wanted = wantedPods();
        running.stream().skip(wanted).forEach(Pod::drain);
        for (int count = running.size(); count < wanted && !service.refusesPods(); count++) {
            pods.add(new Pod(
                    cluster,
                    this,
                    name + "-" + (pods.size() + 1),
                    new Container(cluster, template.get("spec"), binding)));
        }
        isScaling = wanted > 0;
        if (isScaling) {
            cluster.scheduler.after(AUTOSCALER_PERIOD, this::scale);
        }
    }

    /** Only requests count as load. What a pod does by itself does not. */
    private int wantedPods() {
        Duration window = duration("window", "60s").plus(duration("scale-down-delay", "0s"));
        boolean isBusy = inFlight > 0 || !hasBeenReady || cluster.now().isBefore(lastBusy.plus(window));
        int byLoad = isBusy ? Math.max(service.busyPods(), 1 + inFlight / REQUESTS_PER_POD) : 0;
        int least = service.routesTo(this) ? Integer.parseInt(annotation("min-scale", "0")) : 0;
        int most = Integer.parseInt(annotation("max-scale", "0"));
        return Math.min(Math.max(least, byLoad), most == 0 ? Integer.MAX_VALUE : most);
    }

    private Duration duration(String key, String otherwise) {
        return Duration.parse("PT" + annotation(key, otherwise));
    }

    private String annotation(String key, String otherwise) {
        return template.at("/metadata/annotations")
                .path("autoscaling.knative.dev/" + key)
                .asText(otherwise);
    }
}
