package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A typed SQL expression over the slots of a row. It is immutable and never throws on a row's values. */
public interface Expr {
    Type type();

    /** The value, or NULL. A failure, such as a division by zero, gives NULL and is counted. */
    @Nullable
    Object evaluate(@Nullable Object[] row, Failures failures);

    /** The expression in one fixed spelling, with the user's names, for people to read. */
    String sql();

    /**
     * Like {@link #sql}, but with each relation's position in place of its alias. Stored state is checked against it.
     */
    String signature();

    /** The slots that it reads, each as often as it does. */
    default Stream<Slot> slots() {
        return this instanceof Call call
                ? call.arguments().stream().flatMap(Expr::slots)
                : this instanceof Slot slot ? Stream.of(slot) : Stream.empty();
    }

    /** The same expression with each slot replaced by a value of the same type, so that it reads other rows. */
    default Expr moved(Function<Slot, Expr> to) {
        return new SlotMover(to).move(this);
    }

    /** Whether a condition is true; NULL is not. */
    default boolean holds(@Nullable Object[] row, Failures failures) {
        return evaluate(row, failures) instanceof Boolean truth && truth;
    }
}
