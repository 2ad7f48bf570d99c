package dev.tenon.sql.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;

/** How large a query may be, so that no text exhausts the stack or the heap. */
record QueryLimits(int maxBytes, int maxDepth) {
    static final String BYTES = "TENON_MAX_SQL_BYTES";
    static final String DEPTH = "TENON_MAX_SQL_DEPTH";
    static final QueryLimits DEFAULT = new QueryLimits(1 << 20, 200);

    /** With {@link TimeRange#WIDEST_MICROS}, this keeps every sum of bounds within a long. */
    static final int MAX_RELATIONS = 64;

    static QueryLimits from(Map<String, String> environment) {
        return new QueryLimits(read(environment, BYTES, DEFAULT.maxBytes), read(environment, DEPTH, DEFAULT.maxDepth));
    }

    private static int read(Map<String, String> environment, String name, int usual) {
        String text = environment.getOrDefault(name, "").strip();
        if (text.isEmpty()) {
            return usual;
        }
        if (!text.matches("[1-9][0-9]{0,8}")) {
            throw new QueryError(
                    QueryError.Code.TOO_LARGE,
                    0,
                    name + " is \"" + text + "\", not a number from 1 to 999999999",
                    "set " + name + "=" + usual + ", or unset it");
        }
        return Integer.parseInt(text);
    }

    void checkSize(String sql) {
        if (sql.length() > maxBytes || sql.getBytes(UTF_8).length > maxBytes) {
            throw new QueryError(
                    QueryError.Code.TOO_LARGE,
                    0,
                    "the SQL is over " + maxBytes + " bytes",
                    "shorten it, or raise " + BYTES);
        }
    }

    void checkDepth(int depth, int offset) {
        if (depth > maxDepth) {
            throw new QueryError(
                    QueryError.Code.TOO_LARGE,
                    offset,
                    "this expression is more than " + maxDepth + " operations deep",
                    "simplify it, or raise " + DEPTH);
        }
    }

    /** BETWEEN, NULLIF and a simple CASE use an operand twice, so a short text can nest into a huge expression. */
    void checkTerms(long terms, int offset) {
        if (terms > maxBytes) {
            throw new QueryError(
                    QueryError.Code.TOO_LARGE,
                    offset,
                    "written out, this expression has over " + maxBytes + " terms",
                    "simplify it, or raise " + BYTES);
        }
    }
}
