package dev.tenon.functions.serve;

import dev.tenon.engine.Engine;
import dev.tenon.engine.Problem;
import dev.tenon.state.Refusal;
import dev.tenon.tools.status.JsonObject;
import io.vertx.ext.web.RoutingContext;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Makes {@code /q/health} fail while a pipeline has a problem. The liveness and readiness paths leave this out: a
 * restart would not fix it, and a pod that is not ready gets neither the ticks nor the other pipelines' events. Anyone
 * may ask, so the reply names only the kinds of problem, and the store is asked at most once a second.
 */
final class PipelinesCheck {
    private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Service service;
    private String lastFound = "";
    private long askedNanos = System.nanoTime() - FRESH_NANOS;

    PipelinesCheck(Service service) {
        this.service = service;
    }

    /** Leaves the answer to the readiness and liveness checks unless a pipeline has a problem. */
    void handle(RoutingContext request) {
        String found = recentCauses();
        if (found.isEmpty()) {
            request.next();
            return;
        }
        JsonObject check = new JsonObject()
                .put("name", "pipelines")
                .put("status", "DOWN")
                .put("data", new JsonObject().put("problems", found));
        byte[] body = JsonObject.line(new JsonObject().put("status", "DOWN").put("checks", List.of(check)));
        Replies.send(request, 503, "application/json", body);
    }

    private synchronized String recentCauses() {
        if (System.nanoTime() - askedNanos >= FRESH_NANOS) {
            lastFound = causes();
            askedNanos = System.nanoTime();
        }
        return lastFound;
    }

    private String causes() {
        Set<Problem.Cause> found = EnumSet.noneOf(Problem.Cause.class);
        try {
            for (Engine engine : service.ready().engines().values()) {
                engine.read(unused -> engine.status()).problems().forEach(problem -> found.add(problem.cause()));
            }
        } catch (Refusal refusal) {
            return "state";
        }
        return found.stream().map(Problem.Cause::word).collect(Collectors.joining(", "));
    }
}
