package dev.tenon.core.expr;

/** Limits the steps of one pattern match, so that a slow match fails on its row instead of stalling the stream. */
final class MatchBudget {
    private static final long BASE_STEPS = 1_000_000;
    private static final long STEPS_PER_CHAR = 100;

    private long stepsLeft;

    MatchBudget(String text) {
        this.stepsLeft = BASE_STEPS + STEPS_PER_CHAR * text.length();
    }

    void spend(long steps) {
        stepsLeft -= steps;
        if (stepsLeft < 0) {
            throw new EvaluationFailure();
        }
    }
}
