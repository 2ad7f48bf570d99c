package dev.tenon.sql.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.spec.Limit;
import java.util.Map;

/** How large a query may be, so that no text exhausts the stack or the heap. */
record QueryLimits(int maxBytes, int maxDepth) {
    static final String BYTES = Limit.SQL_BYTES.variable();
    static final String DEPTH = Limit.SQL_DEPTH.variable();
    static final QueryLimits DEFAULT = from(Map.of());

    /** With {@link TimeRange#WIDEST_MICROS}, this keeps every sum of bounds within a long. */
    static final int MAX_RELATIONS = 64;

    static QueryLimits from(Map<String, String> environment) {
        return new QueryLimits(Limit.SQL_BYTES.intIn(environment), Limit.SQL_DEPTH.intIn(environment));
    }

    static void checkRelations(int count, int offset) {
        if (count > MAX_RELATIONS) {
            throw new QueryError(
                    QueryError.Code.TOO_LARGE,
                    offset,
                    "a query can join at most " + MAX_RELATIONS + " sources and tables",
                    "split it into two pipelines");
        }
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
