package dev.tenon.sql.query;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A part of a FROM clause, as it is written. */
sealed interface FromItem {
    /** Where an error about it points. */
    int offset();

    /** The name that a part is given, and the new names of its columns, if any. */
    record Alias(Token name, List<Token> columns) {}

    /** A source, table or view. {@code asOf} is what follows {@code FOR SYSTEM_TIME AS OF}. */
    record Named(Token name, Alias alias, @Nullable SqlNode asOf) implements FromItem {
        @Override
        public int offset() {
            return name.offset();
        }
    }

    /** A subquery. */
    record Derived(
            Query query, @Nullable Alias alias, @Nullable SqlNode asOf, int offset) implements FromItem {}

    /** A chain of joins leans left, so the right side is a join only if it is in parentheses. */
    record Joined(FromItem left, FromItem right, Select.JoinClause clause) implements FromItem {
        @Override
        public int offset() {
            return left.offset();
        }
    }

    /**
     * TUMBLE, HOP, CUMULATE or SESSION over a table.
     *
     * @param lengths in the order of the positional form: a size; a slide or step and then a size; or a gap
     * @param shift the windows' offset
     */
    record WindowTable(
            Token function,
            FromItem table,
            List<SqlNode> partitionBy,
            SqlNode.Name time,
            List<SqlNode> lengths,
            @Nullable SqlNode shift,
            @Nullable Alias alias)
            implements FromItem {
        @Override
        public int offset() {
            return function.offset();
        }
    }

    /** Rows made from the arrays or maps of the row to its left: UNNEST, or one of Spark's generators. */
    record Unnest(
            Generator generator,
            List<SqlNode> collections,
            boolean ordinality,
            @Nullable Alias alias,
            int offset) implements FromItem {}

    enum Generator {
        UNNEST,
        EXPLODE,
        POSEXPLODE,
        INLINE;

        /** Returns Spark's generator of this name, with or without {@code _OUTER}, or null if there is none. */
        static @Nullable Generator named(String name) {
            return switch (name) {
                case "EXPLODE", "EXPLODE_OUTER" -> EXPLODE;
                case "POSEXPLODE", "POSEXPLODE_OUTER" -> POSEXPLODE;
                case "INLINE", "INLINE_OUTER" -> INLINE;
                default -> null;
            };
        }
    }
}
