package dev.tenon.tools.why;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Expectation;
import dev.tenon.engine.Output;
import dev.tenon.engine.expect.PauseSignal;
import dev.tenon.state.header.Header;
import java.util.List;
import java.util.Optional;

/** Tells whether a row that is through all joins came out, and as what. */
final class ResultExplainer {
    private final Explainer.Case inquiry;
    private final Header header;

    ResultExplainer(Explainer.Case inquiry) {
        this.inquiry = inquiry;
        this.header = inquiry.state() == null ? new Header() : inquiry.state().header();
    }

    void tell(JoinArrival link) {
        RowTrace tale = requireNonNull(link.tale());
        Optional<String> failing =
                Phrases.failing(inquiry.plan().where(), link.row().slots());
        if (failing.isPresent()) {
            tale.say(Explanation.Outcome.FILTERED, "It then fails the WHERE, and gives no result: " + failing.get() + ".");
            return;
        }
        List<Output> outputs;
        try {
            outputs = inquiry.dryRun().outputsOf(link.row(), header);
        } catch (PauseSignal halt) {
            tale.say(Explanation.Outcome.REJECTED, "Its result stops the pipeline: " + halt.getMessage() + ".");
            return;
        }
        Output output = outputs.stream()
                .filter(each -> each.kind() != Output.Kind.EXPECTATION)
                .findFirst()
                .orElse(null);
        if (output == null) {
            tale.say(
                    Explanation.Outcome.FILTERED,
                    "Its result is not sent: a cutover has left that time to another pipeline.");
        } else if (output.kind() == Output.Kind.REJECTED) {
            tale.say(
                    Explanation.Outcome.REJECTED,
                    "Its result was rejected: " + output.row().text("reason") + ".");
        } else {
            String json = new String(output.json(), UTF_8);
            inquiry.draft().result(output.digest(), json);
            tale.say("The result is " + Phrases.text(json));
            remarkOnUniqueness();
        }
    }

    private void remarkOnUniqueness() {
        inquiry.pipeline().expectations().stream()
                .filter(each -> each.source() == null
                        && each.rule() instanceof Expectation.Unique
                        && each.otherwise() != Expectation.Otherwise.WARN)
                .forEach(each -> inquiry.draft()
                        .remark(
                                "The expectation %s of the results depends on all other results, and is not judged here: look in the rejected output."
                                        .formatted(each.name())));
    }
}
