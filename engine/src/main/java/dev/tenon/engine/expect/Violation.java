package dev.tenon.engine.expect;

import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Expectation;
import dev.tenon.engine.Output;
import dev.tenon.engine.encode.OutputRow;
import dev.tenon.engine.encode.SideRows;
import dev.tenon.engine.task.Transaction;
import dev.tenon.state.header.CounterNames;
import dev.tenon.state.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * One time that an expectation was not met.
 *
 * @param digest of the row or the moment, so that the same breach has the same id
 * @param eventId that of the input, where one row broke it
 * @param row that row as JSON
 */
public record Violation(
        Expectation expectation,
        long digest,
        String how,
        @Nullable String eventId,
        byte @Nullable [] row) {
    /** Names the rule, what it is about, and how it was broken. */
    public String message() {
        return "the expectation %s of %s is not met: %s".formatted(expectation.name(), expectation.subject(), how);
    }

    void count(Header header) {
        header.count(CounterNames.VIOLATIONS + expectation.id(), 1);
    }

    /** Counts it, and sends its event. */
    void report(Transaction transaction) {
        count(transaction.header());
        long id = Digests.combine(Digests.of(expectation.id()), digest);
        OutputRow report = SideRows.violation(expectation, message(), eventId, row);
        transaction.emit(Output.report(Output.Kind.EXPECTATION, id, report, null));
    }
}
