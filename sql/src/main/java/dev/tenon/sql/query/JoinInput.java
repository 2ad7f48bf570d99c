package dev.tenon.sql.query;

import dev.tenon.core.plan.Node;
import java.util.List;

/**
 * One of the things that a FROM joins.
 *
 * @param name what errors call it: its feed's or view's name, or else its alias
 * @param first the index of its first column in the joined rows
 * @param fields they read the joined rows
 */
record JoinInput(Node node, String name, int first, List<Scope.Field> fields) {
    /** Places a relation at some index of the joined rows. */
    static JoinInput of(Relation relation, String name, int first) {
        return new JoinInput(
                relation.node(),
                name,
                first,
                relation.fields().stream().map(field -> field.shifted(first)).toList());
    }
}
