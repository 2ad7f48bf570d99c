package dev.tenon.tools.why;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Expectation;
import dev.tenon.engine.Output;
import dev.tenon.engine.expect.PauseSignal;
import dev.tenon.state.header.Header;
import java.util.List;
import java.util.Optional;

/** Explains whether a row that has passed all the joins became a result, and which. */
final class ResultExplainer {
    private final Explainer.Case explainer;
    private final Header header;

    ResultExplainer(Explainer.Case explainer) {
        this.explainer = explainer;
        this.header =
                explainer.state() == null ? new Header() : explainer.state().header();
    }

    void tell(JoinArrival arrival) {
        RowTrace trace = requireNonNull(arrival.trace());
        Optional<String> failing =
                Phrases.failing(explainer.plan().where(), arrival.row().values());
        if (failing.isPresent()) {
            trace.say(
                    Explanation.Outcome.FILTERED,
                    "It then fails the WHERE, and gives no result: " + failing.get() + ".");
            return;
        }
        List<Output> outputs;
        try {
            outputs = explainer.dryRun().outputsOf(arrival.row(), header);
        } catch (PauseSignal pause) {
            trace.say(Explanation.Outcome.REJECTED, "Its result stops the pipeline: " + pause.getMessage() + ".");
            return;
        }
        Output output = outputs.stream()
                .filter(each -> each.kind() != Output.Kind.EXPECTATION)
                .findFirst()
                .orElse(null);
        if (output == null) {
            trace.say(
                    Explanation.Outcome.FILTERED,
                    "Its result is not sent: a cutover has left that time to another pipeline.");
        } else if (output.kind() == Output.Kind.REJECTED) {
            trace.say(
                    Explanation.Outcome.REJECTED,
                    "Its result was rejected: " + output.row().text("reason") + ".");
        } else {
            String json = new String(output.json(), UTF_8);
            explainer.builder().result(output.digest(), json);
            trace.say("The result is " + Phrases.text(json));
            remarkOnUniqueness();
        }
    }

    private void remarkOnUniqueness() {
        explainer.pipeline().expectations().stream()
                .filter(each -> each.source() == null
                        && each.rule() instanceof Expectation.Unique
                        && each.otherwise() != Expectation.Otherwise.WARN)
                .forEach(each -> explainer
                        .builder()
                        .remark(
                                "The expectation %s of the results depends on all other results, and is not judged here: look in the rejected output."
                                        .formatted(each.name())));
    }
}
