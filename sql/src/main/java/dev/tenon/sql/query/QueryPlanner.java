package dev.tenon.sql.query;

import dev.tenon.core.expr.ArgumentError;
import dev.tenon.core.expr.Casts;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.value.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns SQL into a plan or an expression. Every fault is a {@link QueryError}. */
public final class QueryPlanner {
    private QueryPlanner() {}

    /** {@code retention} is how long rows are kept by a join of streams that has no time bound. */
    public static Plan plan(String sql, List<Source> sources, List<Table> tables, @Nullable Duration retention) {
        List<Feed> feeds = new ArrayList<>(sources);
        feeds.addAll(tables);
        return plan(sql, feeds, retention, QueryLimits.from(System.getenv()));
    }

    static Plan plan(String sql, List<Feed> feeds, @Nullable Duration retention, QueryLimits limits) {
        try {
            BoundQuery bound = new QueryBinder(QueryParser.query(sql, 0, limits), feeds, limits).bind();
            return PhysicalPlanner.plan(LogicalPlanner.plan(Pushdown.apply(bound), retention));
        } catch (StackOverflowError e) {
            throw tooDeep();
        }
    }

    /** An expression over one feed's columns, whose slots are the columns' positions. */
    public static Expr expression(String sql, List<Column> columns) {
        QueryLimits limits = QueryLimits.from(System.getenv());
        try {
            return new ExpressionBinder(Scope.of(columns), limits).value(QueryParser.expression(sql, limits));
        } catch (StackOverflowError e) {
            throw tooDeep();
        }
    }

    /** SQL's CAST; the expression itself where it has the type already. An error's offset is 0. */
    public static Expr cast(Expr expr, Type type) {
        try {
            return Casts.cast(expr, type);
        } catch (ArgumentError e) {
            throw new QueryError(QueryError.Code.WRONG_TYPE, 0, e.reason(), e.fix());
        }
    }

    /** Reports a stack overflow, which happens only if the depth limit was raised beyond what the stack holds. */
    private static QueryError tooDeep() {
        return new QueryError(
                QueryError.Code.TOO_LARGE,
                0,
                "the SQL is nested too deeply for the stack",
                "simplify it, or give Java a larger -Xss");
    }
}
