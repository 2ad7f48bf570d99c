package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Nested;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The parameters of the lambdas around an expression, which hide columns of the same names.
 *
 * @param depth how many lambdas those are
 */
record LambdaScope(Map<String, Expr> parameters, int depth) {
    static final LambdaScope NONE = new LambdaScope(Map.of(), 0);

    /** The body of an AGGREGATE is bound twice, so the work doubles with each level. */
    private static final int MAX_DEPTH = 8;

    LambdaScope with(List<Token> names, List<Expr> values) {
        if (depth == MAX_DEPTH) {
            throw Unsupported.of(
                    names.get(0).offset(),
                    "a lambda inside " + MAX_DEPTH + " others",
                    "compute a part of it in a subquery");
        }
        Map<String, Expr> all = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        all.putAll(parameters);
        Set<String> own = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (int i = 0; i < names.size(); i++) {
            Token name = names.get(i);
            if (!own.add(name.text())) {
                throw new QueryError(
                        QueryError.Code.SYNTAX,
                        name.offset(),
                        "this lambda has two parameters named " + name.text(),
                        "give each its own name: (x, y) -> x + y");
            }
            all.put(name.text(), values.get(i));
        }
        return new LambdaScope(Collections.unmodifiableMap(all), depth + 1);
    }

    /** Returns what a node stands for if it names a parameter or a field of one, and otherwise null. */
    @Nullable
    Expr parameter(SqlNode node) {
        if (!(node instanceof SqlNode.Name name)) {
            return null;
        }
        Expr value = parameters.get(firstWord(name));
        return value == null || name.qualifier() == null
                ? value
                : Nested.field(value, name.name().text());
    }

    /** Whether a node is a lambda or reads a parameter, so that it cannot be a key of a group or the like. */
    boolean reachesInto(SqlNode node) {
        return node instanceof SqlNode.Lambda
                || (depth > 0
                        && SqlNode.find(List.of(node), SqlNode.Name.class).stream()
                                .anyMatch(name -> parameters.containsKey(firstWord(name))));
    }

    private static String firstWord(SqlNode.Name name) {
        return (name.qualifier() == null ? name.name() : name.qualifier()).text();
    }
}
