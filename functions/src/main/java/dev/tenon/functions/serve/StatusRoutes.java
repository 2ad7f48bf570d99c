package dev.tenon.functions.serve;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Engine;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.tools.status.DeadLettersJson;
import dev.tenon.tools.status.JsonObject;
import dev.tenon.tools.status.StatusJson;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/** The HTTP routes for health, status and metrics. Their handlers call the store, so they run on worker threads. */
@Singleton
final class StatusRoutes {
    private static final String METRICS = "/q/metrics";
    private static final String PIPELINES = "/pipelines";
    private static final Set<String> HEALTH =
            Set.of("/q/health", "/q/health/", "/q/health/live", "/q/health/ready", "/q/health/started");
    static final int BEFORE_QUARKUS = 0;

    private final Service service;

    StatusRoutes(Service service) {
        this.service = service;
    }

    /**
     * Returns whether this is a path that can be read. {@link EventRoute} rejects other reads, since Funqy would call a
     * function for any path that names one.
     */
    static boolean serves(HttpMethod method, String path) {
        return method.equals(HttpMethod.GET)
                && (isHealth(path)
                        || StatusPage.serves(method, path)
                        || path.equals(METRICS)
                        || path.matches(PIPELINES + "(/[^/]+(/trend|/why|/dead-letters)?)?/?"));
    }

    static boolean isHealth(String path) {
        return HEALTH.contains(path);
    }

    void register(@Observes Router router, MeterRegistry registry) {
        Metrics metrics = new Metrics(registry);
        router.get("/q/health").order(BEFORE_QUARKUS).blockingHandler(new PipelinesCheck(service)::handle, false);
        router.get(PIPELINES).order(BEFORE_QUARKUS).blockingHandler(this::list, false);
        ofOne(router, "", (engine, request) -> StatusJson.of(engine.report()));
        ofOne(router, "/trend", (engine, request) -> StatusJson.of(engine.trend()));
        ofOne(router, "/dead-letters", (engine, request) -> engine.read(DeadLettersJson::oldest));
        ofOne(router, "/why", new WhyRoute()::answer);
        router.get(METRICS)
                .order(BEFORE_QUARKUS)
                .blockingHandler(
                        request -> {
                            metrics.refresh(
                                    service.deployment().pipelines(),
                                    name -> requireNonNull(
                                                    service.ready().engines().get(name))
                                            .report());
                            request.next();
                        },
                        false);
    }

    private void list(RoutingContext request) {
        if (request.queryParams().contains("names")) {
            Replies.json(
                    request,
                    JsonObject.line(List.copyOf(service.ready().engines().keySet())));
            return;
        }
        Replies.json(
                request,
                JsonObject.line(service.ready().engines().values().stream()
                        .map(engine -> StatusJson.of(engine.report()))
                        .toList()));
    }

    private void ofOne(Router router, String path, BiFunction<Engine, RoutingContext, Object> json) {
        router.get(PIPELINES + "/:name" + path)
                .order(BEFORE_QUARKUS)
                .blockingHandler(request -> one(request, json), false);
    }

    private void one(RoutingContext request, BiFunction<Engine, RoutingContext, Object> json) {
        String name = request.pathParam("name");
        Engine engine = service.ready().engines().get(name);
        if (engine == null) {
            Replies.text(
                    request,
                    404,
                    "no pipeline " + BadEvent.quote(name) + " is served here; GET /pipelines lists those that are");
        } else {
            Replies.json(request, JsonObject.line(json.apply(engine, request)));
        }
    }
}
