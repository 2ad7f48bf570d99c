package dev.tenon.tools.why;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Engine;
import dev.tenon.engine.connector.ConnectorError;
import dev.tenon.engine.measure.Report;
import dev.tenon.tools.archive.Archive;
import dev.tenon.tools.cli.Errors;
import dev.tenon.tools.status.JsonObject;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Explains a key in a running pipeline, and converts any explanation to JSON. */
public final class Explanations {
    private Explanations() {}

    /**
     * Answers from the state and the archive. If there is no readable archive, it uses the record of recent outcomes.
     */
    public static Explanation live(Engine engine, Question question, int limit) {
        Pipeline pipeline = engine.pipeline();
        return engine.read(store -> {
            Report report = engine.report();
            LiveState state = new LiveState(report, store);
            InputHistory evidence = Archive.of(pipeline)
                    .<InputHistory>map(archive -> new ArchiveInputHistory(archive, report.status()))
                    .orElseGet(state::recent);
            try {
                return Explainer.of(pipeline, question, evidence, state, store, limit);
            } catch (ConnectorError unreadable) {
                return Explainer.of(pipeline, question, state.recent(), state, store, limit)
                        .withRemark("The archive could not be read: "
                                + Errors.describe(unreadable).replaceAll("\\s*\n\\s*", "; "));
            }
        });
    }

    public static JsonObject json(List<String> key, Explanation explanation) {
        Map<String, Map<String, Long>> counts = new LinkedHashMap<>();
        explanation
                .counts()
                .forEach((source, outcomes) -> outcomes.forEach(
                        (outcome, rows) -> counts.computeIfAbsent(source, unused -> new LinkedHashMap<>())
                                .put(outcome.word(), rows)));
        return new JsonObject()
                .put("key", String.join(",", key))
                .put(
                        "story",
                        sentences(explanation.paragraphs().stream()
                                .flatMap(List::stream)
                                .toList()))
                .put("counts", counts)
                .list(
                        "rows",
                        explanation.rows(),
                        row -> new JsonObject()
                                .put("source", row.relation())
                                .put("name", row.name())
                                .time("time", row.timeMicros())
                                .put("outcome", row.outcome().word())
                                .put("story", sentences(row.lines())))
                .put("results", explanation.results().size())
                .put("nearMisses", explanation.nearMisses())
                .put("remarks", explanation.remarks());
    }

    private static List<String> sentences(List<Explanation.Line> lines) {
        return lines.stream().map(Explanation.Line::text).toList();
    }
}
