package dev.tenon.functions.serve;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Engine;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.state.Refusal;
import dev.tenon.tools.status.DeadLettersJson;
import dev.tenon.tools.status.JsonObject;
import dev.tenon.tools.status.StatusJson;
import dev.tenon.tools.why.BadQuestion;
import dev.tenon.tools.why.Explainer;
import dev.tenon.tools.why.Explanations;
import dev.tenon.tools.why.Question;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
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

    /** Only one question is answered at a time, since an answer may read the whole archive on a worker thread that events also need. */
    private final Semaphore whyPermit = new Semaphore(1);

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
        get(router, "/q/health", new PipelinesCheck(service)::handle);
        get(
                router,
                PIPELINES,
                request -> Replies.json(request, list(request.queryParams().contains("names"))));
        ofOne(router, "", (engine, request) -> StatusJson.of(engine.report()));
        ofOne(router, "/trend", (engine, request) -> StatusJson.of(engine.trend()));
        ofOne(router, "/dead-letters", (engine, request) -> engine.read(DeadLettersJson::oldest));
        ofOne(router, "/why", this::why);
        get(router, METRICS, request -> {
            metrics.refresh(
                    service.deployment().pipelines(),
                    name -> requireNonNull(engines().get(name)).report());
            request.next();
        });
    }

    private static void get(Router router, String path, Handler<RoutingContext> handler) {
        router.get(path).order(BEFORE_QUARKUS).blockingHandler(handler, false);
    }

    private Map<String, Engine> engines() {
        return service.ready().engines();
    }

    private List<?> list(boolean namesOnly) {
        return namesOnly
                ? List.copyOf(engines().keySet())
                : engines().values().stream()
                        .map(engine -> StatusJson.of(engine.report()))
                        .toList();
    }

    private void ofOne(Router router, String path, BiFunction<Engine, RoutingContext, Object> json) {
        get(router, PIPELINES + "/:name" + path, request -> {
            String name = request.pathParam("name");
            Engine engine = engines().get(name);
            if (engine == null) {
                Replies.text(
                        request,
                        404,
                        "no pipeline " + BadEvent.quote(name) + " is served here; GET /pipelines lists those that are");
            } else {
                Replies.json(request, json.apply(engine, request));
            }
        });
    }

    /** Answers {@code GET /pipelines/NAME/why?key=VALUE}. */
    private JsonObject why(Engine engine, RoutingContext request) {
        List<String> key = request.queryParam("key");
        String limit = request.queryParam("limit").stream().findFirst().orElse(String.valueOf(Explainer.USUAL_LIMIT));
        if (key.isEmpty() || !limit.matches("\\d{1,4}")) {
            throw new BadEvent(
                    "ask for ?key=VALUE or ?key=COLUMN=VALUE, and with &limit=N for up to 9999 rows of each source");
        }
        if (!whyPermit.tryAcquire()) {
            throw new Refusal(Refusal.Reason.BUSY, "this replica is answering another question of why; try again");
        }
        try {
            return Explanations.json(
                    key,
                    Explanations.live(engine, Question.of(engine.pipeline().plan(), key), Integer.parseInt(limit)));
        } catch (BadQuestion bad) {
            throw new BadEvent(String.valueOf(bad.getMessage()));
        } finally {
            whyPermit.release();
        }
    }
}
