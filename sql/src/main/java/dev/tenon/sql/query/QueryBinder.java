package dev.tenon.sql.query;

import dev.tenon.core.expr.CallSyntax;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.value.Type;
import dev.tenon.sql.query.BoundQuery.Step;
import dev.tenon.sql.query.Select.JoinClause;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Looks up a query's feeds and columns, and gives a slot to each column that it needs. */
final class QueryBinder {
    private final Select select;
    private final List<FromItem.Named> from = new ArrayList<>();
    private final List<JoinClause> joinClauses = new ArrayList<>();
    private final QueryLimits limits;
    private final List<Feed> feeds = new ArrayList<>();

    /** Whether a table is written first, and so is swapped with the source that it is joined with. */
    private final boolean swapped;

    private void flatten(FromItem item) {
        if (item instanceof FromItem.Joined joined
                && !joined.clause().asOf()
                && !(joined.right() instanceof FromItem.Joined)) {
            flatten(joined.left());
            flatten(joined.right());
            joinClauses.add(joined.clause());
        } else if (item instanceof FromItem.Named named
                && named.alias().columns().isEmpty()) {
            from.add(named);
        } else {
            throw Unsupported.of(item.offset(), "this kind of FROM", "join sources and tables by their names");
        }
    }

    QueryBinder(Query query, List<Feed> declared, QueryLimits limits) {
        if (!(query instanceof Select plain)
                || plain.distinct() != null
                || plain.groupBy() != null
                || plain.having() != null
                || plain.qualify() != null
                || !plain.items().stream()
                        .allMatch(item -> item instanceof Select.Value
                                || (item instanceof Select.Star star
                                        && star.except().isEmpty()))) {
            throw Unsupported.of(query.offset(), "this kind of query", "write one SELECT with joins and a WHERE");
        }
        this.select = plain;
        flatten(plain.from());
        this.limits = limits;
        for (FromItem.Named reference : from) {
            feeds.add(feed(reference.name(), declared));
        }
        this.swapped = feeds.get(0) instanceof Table;
        if (swapped) {
            checkSwap();
        }
    }

    /**
     * Binds the query twice: with every column, to see which are read, and then with only those. An expression cannot
     * be moved to other slots, so a query with joins is bound a third time, for the expressions that read the rows of
     * one scan.
     */
    BoundQuery bind() {
        BoundQuery wide = bindWith(layout(null));
        BitSet read = Exprs.slots(wide.conjuncts());
        read.or(Exprs.slots(wide.select().stream().map(Plan.Selected::expr).toList()));
        for (int position = 0; position < feeds.size(); position++) {
            Slot time = wide.time(position);
            if (time != null) {
                read.set(time.index());
            }
        }
        BoundQuery query = bindWith(layout(read));
        if (feeds.size() > 1) {
            List<Relation> alone = query.relations().stream()
                    .map(each -> new Relation(each.alias(), each.feed(), 0, each.columns(), null))
                    .toList();
            Iterator<Expr> overScans = bindWith(alone).conjuncts().iterator();
            query.conjuncts().forEach(conjunct -> query.overScans().put(conjunct, overScans.next()));
        }
        return query;
    }

    /** Maps a relation's position as written to its position in execution order, or the reverse. */
    private int moved(int position) {
        return swapped && position < 2 ? 1 - position : position;
    }

    private List<Relation> layout(@Nullable BitSet read) {
        List<Relation> relations = new ArrayList<>();
        int wideSlot = 0;
        int firstSlot = 0;
        for (int position = 0; position < feeds.size(); position++) {
            Feed feed = feeds.get(moved(position));
            List<Integer> columns = new ArrayList<>();
            for (int column = 0; column < feed.schema().columns().size(); column++) {
                if (read == null || read.get(wideSlot + column)) {
                    columns.add(column);
                }
            }
            String alias = from.get(moved(position)).alias().name().text();
            relations.add(new Relation(alias, feed, firstSlot, List.copyOf(columns), null));
            wideSlot += feed.schema().columns().size();
            // The rows that leave a semi or anti join have none of its right side's columns.
            boolean isDropped = read != null
                    && position > 0
                    && !joinClauses.get(position - 1).type().givesPairs();
            firstSlot += isDropped ? 0 : columns.size();
        }
        return relations;
    }

    private BoundQuery bindWith(List<Relation> relations) {
        Scope scope = new Scope();
        ExpressionBinder binder = new ExpressionBinder(scope, limits);
        List<Step> steps = new ArrayList<>();
        enter(scope, relations, 0);
        for (int right = 1; right < feeds.size(); right++) {
            enter(scope, relations, right);
            JoinClause joinClause = joinClauses.get(right - 1);
            List<Expr> on = joinClause.on() != null
                    ? Exprs.conjuncts(binder.condition(joinClause.on()))
                    : scope.merge(joinClause.using(), joinClause.type());
            JoinType type =
                    moved(right) != right && joinClause.type() == JoinType.RIGHT ? JoinType.LEFT : joinClause.type();
            Slot asOf = asOf(from.get(moved(right)), right, binder, relations);
            if (relations.get(right).feed() instanceof Table table) {
                checkTableJoin(type, table, asOf != null, joinClause);
            }
            steps.add(new Step(type, on, asOf, joinClause));
            if (type.endsAtFirstMatch(Side.LEFT)) {
                scope.hideLast();
            }
        }
        List<Expr> where = select.where() == null ? List.of() : Exprs.conjuncts(binder.condition(select.where()));
        return new BoundQuery(
                relations, steps, where, SelectList.bind(select.items(), scope, binder), new IdentityHashMap<>());
    }

    private void enter(Scope scope, List<Relation> relations, int written) {
        FromItem.Named reference = from.get(written);
        Relation relation = relations.get(moved(written));
        if (reference.asOf() != null && relation.feed() instanceof Source source) {
            throw new QueryError(
                    QueryError.Code.UNSUPPORTED,
                    reference.name().offset(),
                    "FOR SYSTEM_TIME needs a table, and " + source.name() + " is a source",
                    "declare " + source.name() + " under tables:, with a key");
        }
        List<Scope.Field> fields = new ArrayList<>();
        for (int column = 0; column < relation.feed().schema().columns().size(); column++) {
            Slot slot = BoundQuery.slot(relation, moved(written), column);
            fields.add(new Scope.Field(relation.alias(), slot.column(), slot));
        }
        scope.add(reference.alias().name(), relation.feed().name(), fields);
    }

    private static @Nullable Slot asOf(
            FromItem.Named reference, int position, ExpressionBinder binder, List<Relation> relations) {
        SqlNode node = reference.asOf();
        if (node == null
                || (node instanceof SqlNode.Invocation call
                        && call.name().equals("PROCTIME")
                        && call.arguments().isEmpty())) {
            return null;
        }
        Expr time = binder.value(node);
        if (time instanceof Slot slot
                && slot.relation() < position
                && relations.get(slot.relation()).feed() instanceof Source source) {
            if (source.time().isEmpty() && slot.type() == Type.TIMESTAMP) {
                throw StateErrors.undeclared(
                        source, slot.column(), node.offset(), "a temporal join needs it", List.of());
            }
            if (source.time().isPresent()
                    && slot.equals(BoundQuery.slot(
                            relations.get(slot.relation()),
                            slot.relation(),
                            source.time().getAsInt()))) {
                return slot;
            }
        }
        Relation first = relations.get(0);
        throw new QueryError(
                QueryError.Code.UNSUPPORTED,
                node.offset(),
                "AS OF needs the time column of a source that is joined earlier, and " + time.sql() + " is not one",
                first.feed().time().isPresent()
                        ? "write AS OF "
                                + BoundQuery.slot(first, 0, first.feed().time().getAsInt())
                                        .sql()
                        : "give " + first.feed().name() + " a time: and a watermark:, and name that column",
                "or, for the table as it stands, remove FOR SYSTEM_TIME AS OF");
    }

    private static void checkTableJoin(JoinType type, Table table, boolean temporal, JoinClause joinClause) {
        if (type.emitsUnmatched(Side.RIGHT)) {
            throw new QueryError(
                    QueryError.Code.UNSUPPORTED,
                    joinClause.offset(),
                    "a " + type + " JOIN cannot give the unmatched rows of " + table.name()
                            + ", because a table's row may always match later",
                    "write JOIN or LEFT JOIN");
        }
        if (temporal && type.endsAtFirstMatch(Side.LEFT)) {
            throw Unsupported.of(
                    joinClause.offset(),
                    "a temporal " + type + " JOIN",
                    type == JoinType.SEMI
                            ? "write JOIN, which finds at most one version"
                            : "write LEFT JOIN, and in the WHERE ask that the table's key IS NULL");
        }
    }

    private void checkSwap() {
        boolean possible = feeds.size() > 1
                && feeds.get(1) instanceof Source
                && List.of(JoinType.INNER, JoinType.RIGHT)
                        .contains(joinClauses.get(0).type());
        if (!possible) {
            throw new QueryError(
                    QueryError.Code.UNSUPPORTED,
                    from.get(0).name().offset(),
                    feeds.get(0).name() + " is a table, and results come only from the rows of a source",
                    "start the FROM with a source, then JOIN "
                            + CallSyntax.name(feeds.get(0).name()));
        }
    }

    private static Feed feed(Token name, List<Feed> declared) {
        List<Feed> found = NameLookup.matching(name.text(), declared, Feed::name);
        if (found.size() == 1) {
            return found.get(0);
        }
        if (found.isEmpty()) {
            throw new QueryError(
                    QueryError.Code.UNKNOWN_NAME,
                    name.offset(),
                    "there is no source or table " + name.text(),
                    NameLookup.suggest(
                            name.text(), declared.stream().map(Feed::name).toList()));
        }
        throw new QueryError(
                QueryError.Code.AMBIGUOUS_NAME,
                name.offset(),
                "more than one source or table is called " + name.text(),
                "write it in its own case: " + found.stream().map(Feed::name).collect(Collectors.joining(" or ")));
    }
}
