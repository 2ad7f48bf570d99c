package dev.tenon.cdc;

import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Describes how changes of a MySQL table cascade to another through foreign keys. The binary log has only the parent's
 * changes.
 *
 * @param child the table that is read
 * @param parent the table whose changes can cascade to it, directly or through others
 * @param updated the indexes of the parent's columns whose updates cascade
 * @param width how many columns the parent has
 */
record Cascade(DatabaseTable child, DatabaseTable parent, boolean onDelete, Set<Integer> updated, int width) {
    /** A table as {@code SHOW CREATE TABLE} and the list of its columns give it. */
    record Definition(String ddl, List<String> columns) {
        /** Returns the given columns, and all those from which they are generated. */
        List<String> withBases(List<String> some) {
            SqlTokens tokens = SqlTokens.of(ddl);
            List<SqlTokens> generated = tokens.from(tokens.find("(") + 1).clauses().stream()
                    .filter(clause -> clause.contains("GENERATED", "ALWAYS", "AS"))
                    .toList();
            Set<String> found = new LinkedHashSet<>();
            Deque<String> open = new ArrayDeque<>(some);
            while (!open.isEmpty()) {
                String column = open.remove();
                if (found.add(column)) {
                    generated.stream()
                            .filter(clause -> clause.tokens().get(0).text().equals(column))
                            .flatMap(clause -> clause.tokens().stream())
                            .filter(SqlTokens.Token::isQuoted)
                            .flatMap(name -> columns.stream().filter(name.text()::equalsIgnoreCase))
                            .forEach(open::add);
                }
            }
            return List.copyOf(found);
        }
    }

    /** The changes of a table that matter: its deletes, and the updates of some columns. */
    private static final class Dependency {
        boolean deletes;
        final Set<String> columns = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

        /** Returns whether it has grown. */
        boolean add(boolean moreDeletes, List<String> moreColumns) {
            boolean grows = moreDeletes && !deletes;
            deletes |= moreDeletes;
            return columns.addAll(moreColumns) || grows;
        }
    }

    /** Finds the cascades that can change these columns or delete rows. A missing table has no definition. */
    static List<Cascade> into(
            DatabaseTable child, List<String> columns, Function<DatabaseTable, Optional<Definition>> definitions) {
        DatabaseTable plain = child.sibling(child.schema(), child.table());
        Dependency own = new Dependency();
        own.add(true, columns);
        Map<DatabaseTable, Dependency> parents = new LinkedHashMap<>();
        Deque<Map.Entry<DatabaseTable, Dependency>> open = new ArrayDeque<>(List.of(Map.entry(plain, own)));
        while (!open.isEmpty()) {
            Map.Entry<DatabaseTable, Dependency> next = open.remove();
            Dependency dependency = next.getValue();
            SqlTokens ddl = SqlTokens.of(
                    definitions.apply(next.getKey()).map(Definition::ddl).orElse(""));
            for (SqlTokens clause : ddl.from(ddl.find("(") + 1).clauses()) {
                if (!clause.contains("FOREIGN", "KEY")) {
                    continue;
                }
                boolean isRead = clause.from(clause.find("FOREIGN", "KEY") + 2).list().stream()
                        .anyMatch(dependency.columns::contains);
                SqlTokens target = clause.from(clause.find("REFERENCES") + 1);
                boolean deletes = (dependency.deletes && clause.contains("ON", "DELETE", "CASCADE"))
                        || (isRead && clause.contains("ON", "DELETE", "SET"));
                boolean updates = isRead
                        && (clause.contains("ON", "UPDATE", "CASCADE") || clause.contains("ON", "UPDATE", "SET"));
                if (deletes || updates) {
                    List<String> name = target.name(next.getKey().schema());
                    DatabaseTable parent = child.sibling(name.get(0), name.get(1));
                    Dependency above = parents.computeIfAbsent(parent, unused -> new Dependency());
                    if (above.add(
                            deletes, updates ? target.from(target.nameLength()).list() : List.of())) {
                        open.add(Map.entry(parent, above));
                    }
                }
            }
        }
        List<Cascade> cascades = new ArrayList<>();
        parents.forEach((parent, dependency) -> {
            List<String> all =
                    definitions.apply(parent).map(Definition::columns).orElse(List.of());
            Set<Integer> updated = IntStream.range(0, all.size())
                    .filter(index -> dependency.columns.contains(all.get(index)))
                    .boxed()
                    .collect(Collectors.toCollection(TreeSet::new));
            cascades.add(new Cascade(child, parent, dependency.deletes, updated, all.size()));
        });
        return cascades;
    }

    /** Whether an update may cascade. A row of another width predates an ALTER of the parent, so it is assumed to. */
    boolean followsUpdate(Serializable[] before, Serializable[] after) {
        return !updated.isEmpty()
                && (before.length != width
                        || after.length != width
                        || updated.stream().anyMatch(place -> !Objects.deepEquals(before[place], after[place])));
    }

    TableDrift drift() {
        return new TableDrift(
                TableDrift.Kind.CHANGES,
                "a change of %s may have cascaded to %s through a foreign key, which MySQL does not log"
                        .formatted(parent.qualifiedName(), child.qualifiedName()));
    }

    /** Returns a summary for the table's signature. It stays the same if the parent gains or loses other columns. */
    String summary() {
        return parent.quotedName() + " " + onDelete + " " + updated.size();
    }
}
