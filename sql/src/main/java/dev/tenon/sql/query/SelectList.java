package dev.tenon.sql.query;

import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes out the stars of a select list, and names its items. No two share a name, since a JSON object would lose one. */
final class SelectList {
    /** One field of the result. {@code alias} is set if AS gave it its name. */
    record Item(String name, SqlNode node, @Nullable Token alias) {}

    /** {@code owner} is the alias to put before a name that is taken. */
    private record Entry(String owner, Item item) {}

    private SelectList() {}

    /** {@code generator} plans a call such as {@code explode(tags)}, and returns its columns. */
    static List<Item> expand(
            List<Select.Item> items, Scope scope, Function<Select.Generated, List<Scope.Field>> generator) {
        List<Entry> entries = new ArrayList<>();
        Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Select.Item item : items) {
            if (item instanceof Select.Value value) {
                entries.add(entry(value, scope, taken));
            } else if (item instanceof Select.Star star
                    && star.qualifier() != null
                    && !scope.partsOf(star.qualifier()).isEmpty()) {
                entries.addAll(partsOf(star.qualifier(), star.except(), scope));
            } else if (item instanceof Select.Star star) {
                columnsOf(star, scope).forEach(field -> entries.add(entry(field, star.offset())));
            } else if (item instanceof Select.Generated generated) {
                generator
                        .apply(generated)
                        .forEach(field ->
                                entries.add(entry(field, generated.call().offset())));
            }
        }
        if (entries.isEmpty() && items.get(0) instanceof Select.Star star) {
            throw new QueryError(
                    QueryError.Code.SYNTAX, star.offset(), "this EXCEPT leaves no column", "select at least one");
        }
        // All free names are assigned before any is generated, so that a generated name cannot displace one.
        BitSet clashes = new BitSet();
        for (int i = 0; i < entries.size(); i++) {
            Item item = entries.get(i).item();
            clashes.set(i, item.alias() == null && !taken.add(item.name()));
        }
        List<Item> named = new ArrayList<>();
        Map<String, Integer> numbers = new HashMap<>();
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            String name = entry.item().name();
            if (clashes.get(i)) {
                String stem = entry.owner().isEmpty() ? name : entry.owner() + "_" + name;
                name = stem;
                while (!taken.add(name)) {
                    name = stem + "_" + (numbers.merge(stem, 1, Integer::sum) + 1);
                }
            }
            named.add(new Item(name, entry.item().node(), entry.item().alias()));
        }
        return List.copyOf(named);
    }

    /** Writes out {@code struct.*}. */
    private static List<Entry> partsOf(Token struct, List<SqlNode.Name> except, Scope scope) {
        List<String> names = new ArrayList<>(
                scope.partsOf(struct).stream().map(Type.Field::name).toList());
        for (SqlNode.Name name : except) {
            if (!names.removeAll(NameLookup.matching(name.name().text(), names, each -> each))) {
                throw notAmongTheColumns(name);
            }
        }
        return names.stream()
                .map(name -> {
                    Token part = new Token(Token.Kind.QUOTED_NAME, name, "", name, struct.offset());
                    return new Entry(struct.text(), new Item(name, new SqlNode.Name(struct, part), null));
                })
                .toList();
    }

    private static QueryError notAmongTheColumns(SqlNode.Name name) {
        return new QueryError(
                QueryError.Code.UNKNOWN_NAME,
                name.offset(),
                name.name().text() + " is not among the columns that are left of this *",
                "remove it from the EXCEPT");
    }

    private static List<Scope.Field> columnsOf(Select.Star star, Scope scope) {
        List<Scope.Field> fields = new ArrayList<>(scope.star(star.qualifier()));
        for (SqlNode.Name name : star.except()) {
            Token qualifier = name.qualifier() == null ? star.qualifier() : name.qualifier();
            if (!fields.remove(scope.field(new SqlNode.Name(qualifier, name.name())))) {
                throw notAmongTheColumns(name);
            }
        }
        return fields;
    }

    private static Entry entry(Scope.Field field, int offset) {
        return new Entry(field.owner(), new Item(field.name(), new SqlNode.Column(field, offset), null));
    }

    private static Entry entry(Select.Value item, Scope scope, Set<String> taken) {
        Token alias = item.alias();
        SqlNode node = item.node();
        if (alias != null) {
            if (!taken.add(alias.text())) {
                throw new QueryError(
                        QueryError.Code.AMBIGUOUS_NAME,
                        alias.offset(),
                        "two fields of the result are called " + alias.text(),
                        "give one another name");
            }
            return new Entry("", new Item(alias.text(), node, alias));
        }
        if (node instanceof SqlNode.Name name) {
            return new Entry(scope.ownerOf(name), new Item(name.name().text(), node, null));
        }
        return new Entry(
                "",
                new Item(node instanceof SqlNode.Member member ? member.name().text() : item.written(), node, null));
    }
}
