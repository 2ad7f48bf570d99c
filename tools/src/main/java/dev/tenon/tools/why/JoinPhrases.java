package dev.tenon.tools.why;

import dev.tenon.core.expr.Failures;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Side;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The wording that the explanations of stream joins and table joins share. */
final class JoinPhrases {
    /** How many partners of one row are named. The same limit applies to the rows that it missed. */
    static final int MAX_NAMED = 3;

    private JoinPhrases() {}

    /** Describes a row whose matching was deferred because its key is hot. */
    static String deferred(String other) {
        return "It has not yet met all its partners in %s, which are more than one commit has room for. The next ticks go on with it."
                .formatted(other);
    }

    /** Why a row can match nothing at all. */
    static String cannotMatch(Join join, Side side, Row row) {
        return Phrases.failing(join.input(side).canMatch(), row.values())
                .or(() -> join.key().stream()
                        .filter(part ->
                                !part.nullSafe() && part.of(side).evaluate(row.values(), new Failures()) == null)
                        .map(part -> part.of(side))
                        .map(key -> "its key %s is NULL%s"
                                .formatted(key.sql(), key instanceof Slot ? "" : Phrases.read(row.values(), key)))
                        .findFirst())
                .orElse("its time is NULL, as an earlier join found it no partner");
    }

    /** Why two rows do not match, though their times fit. */
    static String mismatch(Join join, Row left, Row right) {
        @Nullable Object[] both = Arrays.copyOf(left.values(), left.values().length + right.values().length);
        System.arraycopy(right.values(), 0, both, left.values().length, right.values().length);
        return Phrases.failing(join.condition(), both)
                .or(() -> join.key().stream()
                        .filter(part -> {
                            Key own = Key.of(List.of(part), Side.LEFT, left, new Failures());
                            return own == null || !own.equals(Key.of(List.of(part), Side.RIGHT, right, new Failures()));
                        })
                        .map(part -> "%s = %s is not true%s"
                                .formatted(
                                        part.left().sql(),
                                        part.right().sql(),
                                        Phrases.with(Stream.concat(
                                                Phrases.valuesRead(left.values(), part.left()),
                                                Phrases.valuesRead(right.values(), part.right())))))
                        .findFirst())
                .orElse("the ON is not true");
    }

    /** Says what happens to a row that has no partner. */
    static String withoutPartner(JoinType type, Side side) {
        if (type == JoinType.MARK && side == Side.LEFT) {
            return "it goes on with the answer that there is none";
        }
        return !type.emitsUnmatched(side)
                ? "it gives no result"
                : type == JoinType.ANTI
                        ? "the anti join lets it through"
                        : "it goes on alone, with NULLs for the other side";
    }
}
