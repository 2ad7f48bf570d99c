package dev.tenon.functions.serve;

import dev.tenon.engine.Engine;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.state.Refusal;
import dev.tenon.tools.status.JsonObject;
import dev.tenon.tools.why.BadQuestion;
import dev.tenon.tools.why.Explainer;
import dev.tenon.tools.why.Explanations;
import dev.tenon.tools.why.Question;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.concurrent.Semaphore;

/** {@code GET /pipelines/NAME/why?key=VALUE}. */
final class WhyRoute {
    /**
     * Only one question is answered at a time, since an answer may read the whole archive on a worker thread that
     * events also need.
     */
    private final Semaphore room = new Semaphore(1);

    JsonObject answer(Engine engine, RoutingContext request) {
        List<String> key = request.queryParam("key");
        String limit = request.queryParam("limit").stream().findFirst().orElse(String.valueOf(Explainer.USUAL_LIMIT));
        if (key.isEmpty() || !limit.matches("\\d{1,4}")) {
            throw new BadEvent(
                    "ask for ?key=VALUE or ?key=COLUMN=VALUE, and with &limit=N for up to 9999 rows of each source");
        }
        if (!room.tryAcquire()) {
            throw new Refusal(Refusal.Reason.BUSY, "this replica is answering another question of why; try again");
        }
        try {
            return Explanations.json(
                    key,
                    Explanations.live(engine, Question.of(engine.pipeline().plan(), key), Integer.parseInt(limit)));
        } catch (BadQuestion bad) {
            throw new BadEvent(String.valueOf(bad.getMessage()));
        } finally {
            room.release();
        }
    }
}
