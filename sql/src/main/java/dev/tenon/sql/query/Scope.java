package dev.tenon.sql.query;

import dev.tenon.core.expr.ArgumentError;
import dev.tenon.core.expr.CallSyntax;
import dev.tenon.core.expr.Comparisons;
import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Logic;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.spec.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The names that an expression can use at one point of a query. */
final class Scope {
    /** A column under the name that finds it; {@code owner} is its relation's alias. */
    record Field(String owner, String name, Expr value) {}

    private record Member(String alias, String feed, List<Field> fields) {}

    private final List<Member> members = new ArrayList<>();
    private final List<Member> hidden = new ArrayList<>();

    /** The fields that {@code *} expands to, and in which an unqualified name is looked up. */
    private final List<Field> open = new ArrayList<>();

    /** The columns of one feed, by position. */
    static Scope of(List<Column> columns) {
        Scope scope = new Scope();
        for (int i = 0; i < columns.size(); i++) {
            String name = columns.get(i).name();
            scope.open.add(new Field("", name, new Slot(i, columns.get(i).type(), 0, name, CallSyntax.name(name))));
        }
        return scope;
    }

    void add(Token alias, String feed, List<Field> fields) {
        if (!NameLookup.matching(alias.text(), members, Member::alias).isEmpty()) {
            throw new QueryError(
                    QueryError.Code.AMBIGUOUS_NAME,
                    alias.offset(),
                    "the name " + alias.text() + " is used twice in this FROM",
                    "give each its own alias, as in " + CallSyntax.name(feed) + " AS "
                            + CallSyntax.name(alias.text() + "2"));
        }
        members.add(new Member(alias.text(), feed, fields));
        open.addAll(fields);
    }

    /**
     * Applies USING to the relation that was added last: each pair of columns becomes one, which comes first.
     *
     * @return the equalities that USING stands for
     */
    List<Expr> merge(List<Token> names, JoinType type) {
        Member right = members.get(members.size() - 1);
        List<Field> left =
                List.copyOf(open.subList(0, open.size() - right.fields().size()));
        List<Expr> equalities = new ArrayList<>();
        for (Token name : names) {
            Field first = find(name, left, "the left side of this join");
            Field second = find(name, right.fields(), right.feed());
            if (!open.remove(first) || !open.remove(second)) {
                throw new QueryError(
                        QueryError.Code.AMBIGUOUS_NAME,
                        name.offset(),
                        name.text() + " is in this USING twice",
                        "remove one");
            }
            try {
                Expr equality = Comparisons.compare(Op.EQUAL, first.value(), second.value());
                Expr merged = type == JoinType.FULL
                        ? Logic.coalesce(List.of(first.value(), second.value()))
                        : (type == JoinType.RIGHT ? second : first).value();
                open.add(equalities.size(), new Field(first.owner(), first.name(), merged));
                equalities.add(equality);
            } catch (ArgumentError e) {
                throw new QueryError(
                        QueryError.Code.WRONG_TYPE,
                        name.offset(),
                        e.reason(),
                        "write ON in place of USING, and " + e.fix());
            }
        }
        return equalities;
    }

    /** Hides the relation that was added last: a semi or anti join gives none of its columns. */
    void hideLast() {
        Member last = members.remove(members.size() - 1);
        hidden.add(last);
        open.removeAll(last.fields());
    }

    List<Field> star(@Nullable Token qualifier) {
        return qualifier == null ? List.copyOf(open) : member(qualifier).fields();
    }

    Field field(SqlNode.Name reference) {
        Token name = reference.name();
        Token qualifier = reference.qualifier();
        if (qualifier != null) {
            Member member = member(qualifier);
            return find(name, member.fields(), member.feed());
        }
        if (NameLookup.matching(name.text(), open, Field::name).isEmpty()) {
            Unsupported.checkRepeatable(name.key(), name.offset());
            for (Member member : hidden) {
                if (!NameLookup.matching(name.text(), member.fields(), Field::name)
                        .isEmpty()) {
                    throw notVisible(name, member);
                }
            }
        }
        return find(name, open, members.isEmpty() ? "this feed" : "the FROM");
    }

    private Member member(Token alias) {
        List<Member> found = NameLookup.matching(alias.text(), members, Member::alias);
        if (!found.isEmpty()) {
            return found.get(0);
        }
        List<Member> unseen = NameLookup.matching(alias.text(), hidden, Member::alias);
        if (!unseen.isEmpty()) {
            throw notVisible(alias, unseen.get(0));
        }
        List<Member> renamed = NameLookup.matching(alias.text(), members, Member::feed);
        String fix;
        if (!renamed.isEmpty()) {
            fix = "use its alias, " + CallSyntax.name(renamed.get(0).alias());
        } else if (!NameLookup.matching(alias.text(), open, Field::name).isEmpty()) {
            fix = "to read into this column, write JSON_VALUE(" + CallSyntax.name(alias.text()) + ", '$.field')";
        } else if (members.isEmpty()) {
            fix = "write the column's name alone";
        } else {
            fix = NameLookup.suggest(
                    alias.text(), members.stream().map(Member::alias).toList());
        }
        throw new QueryError(
                QueryError.Code.UNKNOWN_NAME,
                alias.offset(),
                "nothing is called " + alias.text() + " at this point of the query",
                fix);
    }

    private static QueryError notVisible(Token name, Member member) {
        return new QueryError(
                QueryError.Code.UNKNOWN_NAME,
                name.offset(),
                "the columns of " + member.alias()
                        + " can be used only in its ON, since a semi or anti join gives the left side alone",
                "to read them, write JOIN or LEFT JOIN");
    }

    private static Field find(Token name, List<Field> fields, String place) {
        List<Field> found = NameLookup.matching(name.text(), fields, Field::name);
        if (found.size() == 1) {
            return found.get(0);
        }
        if (!found.isEmpty()) {
            throw new QueryError(
                    QueryError.Code.AMBIGUOUS_NAME,
                    name.offset(),
                    place + " has more than one column " + name.text(),
                    "say which: "
                            + found.stream().map(field -> field.value().sql()).collect(Collectors.joining(" or ")));
        }
        List<String> fixes = new ArrayList<>();
        fixes.add(
                NameLookup.suggest(name.text(), fields.stream().map(Field::name).toList()));
        if (name.kind() == Token.Kind.QUOTED_NAME) {
            fixes.add("or, if this is text, use single quotes: "
                    + Constant.of(name.text()).sql());
        }
        throw new QueryError(
                QueryError.Code.UNKNOWN_NAME, name.offset(), place + " has no column " + name.text(), fixes, null);
    }
}
