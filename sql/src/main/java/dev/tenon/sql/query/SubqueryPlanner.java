package dev.tenon.sql.query;

import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.spec.Table;
import dev.tenon.core.value.Type;
import dev.tenon.sql.query.InComparison.Nulls;
import dev.tenon.sql.query.SqlNode.Operation;
import dev.tenon.sql.query.SqlNode.Operator;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * Plans the EXISTS and IN subqueries of one SELECT. One that is a conjunct of the WHERE becomes a semi or anti join.
 * Any other becomes a column that holds its answer.
 */
final class SubqueryPlanner {
    private final FromPlanner from;
    private final List<Expr> passed;
    private final PlanContext context;
    private final Map<SqlNode, Expr> answers = new IdentityHashMap<>();
    private final ExpressionBinder binder;

    /** {@code passed} are the conjuncts that the rows of the FROM have passed. */
    SubqueryPlanner(FromPlanner from, List<Expr> passed, PlanContext context) {
        this.from = from;
        this.passed = passed;
        this.context = context;
        this.binder = context.binder(from.scope()).resolving(answers::get);
    }

    /** Applies the parts of a WHERE that have subqueries. The rows keep their columns, and may gain some. */
    Node filter(Node rows, WhereClause where) {
        Node node = rows;
        for (SqlNode condition : where.withSubqueries()) {
            RelationPlanner.checkIsStream(node, condition.offset());
            SqlNode bare = condition;
            boolean negated = false;
            while (bare instanceof Operation not && not.operator() == Operator.NOT) {
                bare = not.operands().get(0);
                negated = !negated;
            }
            if (bare instanceof SqlNode.Subquery test) {
                node = keep(node, test, negated);
            } else {
                node = answerAll(node, condition, Nulls.AS_FALSE);
                node = Filters.push(node, Exprs.conjuncts(binder.condition(condition)));
            }
        }
        return node;
    }

    /** Adds a column for each subquery in the select list, HAVING and QUALIFY. */
    void mark(SelectBlock block) {
        List<SqlNode> roots = block.laterExpressions();
        List<SqlNode.Subquery> tests = SqlNode.find(roots, SqlNode.Subquery.class);
        List<SqlNode> aggregated = List.copyOf(SqlNode.find(roots, SqlNode.Aggregate.class));
        for (SqlNode.Subquery test : tests) {
            RelationPlanner.checkIsStream(block.node(), test.offset());
            if (block.groups()
                    && SqlNode.find(aggregated, SqlNode.Subquery.class).stream().noneMatch(each -> each == test)) {
                throw Unsupported.of(
                        test.offset(),
                        "a subquery on the groups of a GROUP BY",
                        "put the GROUP BY in a subquery in FROM, and test its rows in the query that reads it");
            }
        }
        if (!tests.isEmpty()) {
            Node node = block.node();
            for (SqlNode root : roots) {
                node = answerAll(node, root, Nulls.EXACTLY);
            }
            block.advance(node, block.binder().resolving(answers::get));
        }
    }

    /** Keeps the rows that pass a test, or those that pass its negation. */
    private Node keep(Node rows, SqlNode.Subquery test, boolean negated) {
        Subquery subquery = subquery(rows, test);
        JoinType type = negated ? JoinType.ANTI : JoinType.SEMI;
        if (negated && test instanceof SqlNode.InQuery in) {
            InComparison comparison = new InComparison(in, binder, rows, passed, subquery);
            if (comparison.needsNullChecks()) {
                return comparison.withNullChecks(
                        join(rows, subquery, type, comparison.conjuncts(Nulls.AS_FALSE), test));
            }
        }
        return join(rows, subquery, type, on(rows, test, subquery, negated ? Nulls.AS_TRUE : Nulls.AS_FALSE), test);
    }

    /** Answers each subquery in an expression. A WHERE treats NULL as false, and so, under a NOT, as true. */
    private Node answerAll(Node rows, SqlNode expression, Nulls nulls) {
        if (expression instanceof SqlNode.Subquery test) {
            return answer(rows, test, nulls);
        }
        Operator operator = expression instanceof Operation operation ? operation.operator() : null;
        Node node = rows;
        if (operator == Operator.AND || operator == Operator.OR || operator == Operator.NOT) {
            for (SqlNode operand : expression.children()) {
                node = answerAll(node, operand, operator == Operator.NOT ? nulls.negated() : nulls);
            }
            return node;
        }
        List<SqlNode> parts = expression.children();
        for (int i = 0; i < parts.size(); i++) {
            if (operator == Operator.CASE && i % 2 == 0 && i < parts.size() - 1) {
                node = answerAll(node, parts.get(i), Nulls.AS_FALSE);
            } else {
                for (SqlNode.Subquery test : SqlNode.find(List.of(parts.get(i)), SqlNode.Subquery.class)) {
                    node = answer(node, test, Nulls.EXACTLY);
                }
            }
        }
        return node;
    }

    /**
     * Adds a test's answer to each row. A table's one row is looked up by a left join. For a stream, each row comes out
     * of exactly one of a semi join and an anti join, since both see the same rows and the same watermark.
     */
    private Node answer(Node rows, SqlNode.Subquery test, Nulls nulls) {
        Subquery subquery = subquery(rows, test);
        List<Expr> on = on(rows, test, subquery, nulls);
        Join semi = join(rows, subquery, JoinType.SEMI, on, test);
        if (semi.form() instanceof JoinForm.Lookup lookup && lookup.tableKey() != null) {
            Join left = join(rows, subquery, JoinType.LEFT, on, test);
            Table table = (Table) ((Scan) left.right().node()).feed();
            answers.put(
                    test,
                    Exprs.isNotNull(
                            left.columns().get(left.left().width() + table.key().get(0))));
            return left;
        }
        if (!(semi.form() instanceof JoinForm.Timed)) {
            throw Unsupported.of(
                    test.offset(),
                    "a subquery under OR or in a value, with neither a time bound nor a table's whole key,",
                    "add one of them; or make it a condition of its own in the WHERE, joined to the others by AND");
        }
        context.countAgain(semi, test.offset());
        UnionPlanner union = new UnionPlanner(List.of(semi, join(rows, subquery, JoinType.ANTI, on, test)));
        for (Slot column : rows.columns()) {
            union.add(column.column(), column.sql(), List.of(column, column));
        }
        List<Expr> truths = List.of(new Constant(Type.BOOLEAN, true), new Constant(Type.BOOLEAN, false));
        answers.put(test, union.add("exists", "EXISTS (" + subquery.input().name() + ")", truths));
        return union.node();
    }

    private Subquery subquery(Node rows, SqlNode.Subquery test) {
        return Subquery.plan(test, rows.columns().size(), context.inside(from.scope()));
    }

    private List<Expr> on(Node rows, SqlNode.Subquery test, Subquery subquery, Nulls nulls) {
        return test instanceof SqlNode.InQuery in
                ? new InComparison(in, binder, rows, passed, subquery).conjuncts(nulls)
                : new ArrayList<>(subquery.correlated());
    }

    private Join join(Node rows, Subquery subquery, JoinType type, List<Expr> on, SqlNode.Subquery test) {
        Select.JoinClause clause = new Select.JoinClause(type, test, List.of(), test.offset(), false);
        JoinStep step = JoinStep.of(type, on, subquery.input(), null, clause);
        return new JoinPlanner(rows, from.inputs(), subquery.input().node(), step, context).plan();
    }
}
