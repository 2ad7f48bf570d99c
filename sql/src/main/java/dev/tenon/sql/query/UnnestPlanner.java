package dev.tenon.sql.query;

import dev.tenon.core.expr.CallSyntax;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Unnest;
import dev.tenon.core.plan.Unnest.Reads;
import dev.tenon.core.value.Type;
import dev.tenon.sql.query.FromItem.Generator;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Plans UNNEST or one of Spark's generators: which columns it gives, and under what names. */
final class UnnestPlanner {
    /** A column under its own name, before an alias renames it. */
    private record Given(String name, Type type, int collection, Reads reads, int at) {}

    private final String alias;
    private final List<Expr> collections = new ArrayList<>();
    private final List<Unnest.Part> parts = new ArrayList<>();

    /**
     * Binds the call.
     *
     * @param alias empty if it has none
     * @param names the names of its columns, or empty if they keep their own
     * @param first how many columns the rows to its left have
     */
    UnnestPlanner(FromItem.Unnest call, String alias, List<Token> names, ExpressionBinder binder, int first) {
        this.alias = alias;
        Generator generator = call.generator();
        if (generator != Generator.UNNEST && call.collections().size() > 1) {
            throw new QueryError(
                    QueryError.Code.SYNTAX,
                    call.offset(),
                    generator + " takes one array or map",
                    "to read several side by side, write CROSS JOIN UNNEST(a, b) AS u (x, y)");
        }
        call.collections().forEach(collection -> collections.add(collection(collection, generator, binder)));
        List<Given> given = columns(call, generator == Generator.UNNEST || generator == Generator.INLINE);
        if (generator == Generator.UNNEST
                && names.size() != given.size()
                && names.size() == columns(call, false).size()) {
            // One name for an array of structs is the name of the whole struct.
            given = columns(call, false);
        }
        if (!names.isEmpty()) {
            Relation.checkNames(
                    names, generator.name(), given.stream().map(Given::name).toList());
        }
        for (Given column : given) {
            boolean takesAlias = generator == Generator.UNNEST
                    && collections.size() == 1
                    && column.reads() == Reads.VALUE
                    && column.name().equals("col")
                    && !alias.isEmpty();
            String name = !names.isEmpty() ? names.get(parts.size()).text() : takesAlias ? alias : column.name();
            String sql = (alias.isEmpty() ? "" : CallSyntax.name(alias) + ".") + CallSyntax.name(name);
            Slot slot = new Slot(first + parts.size(), column.type(), -1, name, sql);
            parts.add(new Unnest.Part(slot, column.collection(), column.reads(), column.at()));
        }
    }

    private static Expr collection(SqlNode node, Generator generator, ExpressionBinder binder) {
        Expr value = binder.value(node);
        Type type = value.type();
        boolean fits = generator == Generator.INLINE
                ? type.kind() == Type.Kind.ARRAY && type.element().kind() == Type.Kind.STRUCT
                : type.kind() == Type.Kind.ARRAY || type.kind() == Type.Kind.MAP;
        if (!fits) {
            throw new QueryError(
                    QueryError.Code.WRONG_TYPE,
                    node.offset(),
                    "%s needs %s, and the type of %s is %s"
                            .formatted(
                                    generator,
                                    generator == Generator.INLINE ? "an array of structs" : "an array or a map",
                                    value.sql(),
                                    type.label()),
                    "declare the column as array<...>, or make an array with SPLIT or FROM_JSON");
        }
        return value;
    }

    private List<Given> columns(FromItem.Unnest call, boolean opensStructs) {
        List<Given> given = new ArrayList<>();
        if (call.generator() == Generator.POSEXPLODE) {
            given.add(new Given("pos", Type.LONG, 0, Reads.NUMBER, 0));
        }
        for (int i = 0; i < collections.size(); i++) {
            Type element = collections.get(i).type().element();
            if (collections.get(i).type().kind() == Type.Kind.MAP) {
                given.add(new Given("key", Type.STRING, i, Reads.KEY, 0));
                given.add(new Given("value", element, i, Reads.VALUE, 0));
            } else if (opensStructs && element.kind() == Type.Kind.STRUCT) {
                for (int at = 0; at < element.fields().size(); at++) {
                    Type.Field field = element.fields().get(at);
                    given.add(new Given(field.name(), field.type(), i, Reads.FIELD, at));
                }
            } else {
                given.add(new Given(collections.size() == 1 ? "col" : "col" + (i + 1), element, i, Reads.VALUE, 0));
            }
        }
        if (call.ordinality()) {
            given.add(new Given("ordinality", Type.LONG, 0, Reads.NUMBER, 1));
        }
        return given;
    }

    /** The columns that it adds to the rows to its left. */
    List<Scope.Field> fields() {
        return parts.stream()
                .map(part -> new Scope.Field(alias, part.column().column(), part.column()))
                .toList();
    }

    Node over(Node input, boolean outer, List<Expr> conjuncts) {
        List<Integer> passed =
                IntStream.range(0, input.columns().size()).boxed().toList();
        return new Unnest(
                0, input, passed, List.copyOf(collections), List.copyOf(parts), outer, Exprs.allOf(conjuncts));
    }
}
