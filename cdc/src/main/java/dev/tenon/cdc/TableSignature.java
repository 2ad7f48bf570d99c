package dev.tenon.cdc;

import dev.tenon.core.operator.Digests;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The catalog's facts about a feed's table whose change can alter the rows without a trace in the log. It is stored
 * with the log offset, so its components keep their names. MySQL logs its DDL, so most are empty there.
 *
 * @param identity tells the table from another of its name
 * @param publishing the version of whatever decides which of its changes are logged
 * @param members for each partition and child, the version of its attachment
 * @param files for the table and each member, its file, which a truncate or rewrite replaces
 * @param logsTruncates whether every truncate of it is in the log, so that a new file alone means nothing
 * @param columns the definitions of the columns that the feed reads
 * @param columnVersions changes with any ALTER of one of them
 * @param labels a digest of each label of their enum types
 * @param cascades the foreign keys whose actions change its rows
 * @param isKeyUnique whether an index keeps a table's key unique
 */
record TableSignature(
        String identity,
        String publishing,
        Map<String, String> members,
        Map<String, String> files,
        boolean logsTruncates,
        String columns,
        String columnVersions,
        List<Integer> labels,
        String cascades,
        boolean isKeyUnique) {

    /**
     * The gravest way in which the rows may have changed since an earlier signature.
     *
     * @param wasWatched whether the earlier one held until a moment ago
     * @param broughtRows whether a new member may have had rows before its changes were logged
     */
    Optional<TableDrift> since(TableSignature old, String table, boolean wasWatched, Predicate<String> broughtRows) {
        if (!identity.equals(old.identity)) {
            return TableDrift.Kind.INSERTS.of("%s has been replaced by another table of that name", table);
        } else if (!publishing.equals(old.publishing)) {
            return TableDrift.Kind.INSERTS.of("the publication of %s has been altered", table);
        }
        for (Map.Entry<String, String> member : members.entrySet()) {
            String before = old.members.get(member.getKey());
            if (before == null ? broughtRows.test(member.getKey()) : !before.equals(member.getValue())) {
                return TableDrift.Kind.INSERTS.of("%s has gained a partition or child that had rows", table);
            }
        }
        if (!members.keySet().containsAll(old.members.keySet())) {
            return TableDrift.Kind.CHANGES.of("a partition or child of %s has been dropped or detached", table);
        }
        boolean isRewritten = !keepsFilesOf(old);
        if (!columns.equals(old.columns) || (isRewritten && !columnVersions.equals(old.columnVersions))) {
            return TableDrift.Kind.VALUES.of("the columns of %s have changed", table);
        } else if (isRewritten && !logsTruncates) {
            return TableDrift.Kind.CHANGES.of("%s, or a partition of it, has been truncated or rewritten", table);
        } else if (!cascades.equals(old.cascades) && !old.cascades.isEmpty()) {
            return TableDrift.Kind.CHANGES.of("the foreign keys that change %s have been altered", table);
        } else if (wasWatched ? !new HashSet<>(labels).containsAll(old.labels) : !labels.equals(old.labels)) {
            // A label that was added while no reader ran may have had another name meanwhile.
            return TableDrift.Kind.VALUES.of("the labels of an enum in %s have changed", table);
        } else if (old.isKeyUnique && !isKeyUnique) {
            return TableDrift.Kind.VALUES.of("%s has lost the index that kept its key unique", table);
        }
        return Optional.empty();
    }

    boolean keepsFilesOf(TableSignature old) {
        return files.entrySet().containsAll(old.files.entrySet());
    }

    static String digest(String text) {
        return Long.toHexString(Digests.of(text));
    }
}
