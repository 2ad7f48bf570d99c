package dev.tenon.sql;

import dev.tenon.join.expr.Expr;
import dev.tenon.join.plan.Plan;
import dev.tenon.join.spec.Column;
import dev.tenon.join.spec.Source;
import dev.tenon.join.spec.Table;
import dev.tenon.join.value.Type;
import java.lang.reflect.InvocationTargetException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the planner by name, so that the loader builds without it. */
final class QueryPlanner {
    private QueryPlanner() {}

    static Plan plan(String sql, List<Source> sources, List<Table> tables, @Nullable Duration retention) {
        return (Plan) call("plan", sql, sources, tables, retention);
    }

    static Expr expression(String sql, List<Column> columns) {
        return (Expr) call("expression", sql, columns);
    }

    static Expr cast(Expr expr, Type type) {
        return (Expr) call("cast", expr, type);
    }

    private static Object call(String name, @Nullable Object... arguments) {
        try {
            return Stream.of(Class.forName("dev.tenon.sql.query.QueryPlanner").getMethods())
                    .filter(method -> method.getName().equals(name))
                    .findFirst()
                    .orElseThrow()
                    .invoke(null, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause() instanceof RuntimeException fault ? fault : new IllegalStateException(e);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this build has no SQL planner", e);
        }
    }
}
