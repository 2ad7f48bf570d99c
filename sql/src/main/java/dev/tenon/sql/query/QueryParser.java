package dev.tenon.sql.query;

import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Side;
import dev.tenon.sql.query.Select.Item;
import dev.tenon.sql.query.Select.JoinClause;
import dev.tenon.sql.query.Select.TableReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a query by recursive descent. A generated parser would cost every cold start too much: with ANTLR 4.13 and a
 * grammar a fraction of this one, the first parse alone takes about 0.17 CPU-seconds.
 *
 * <pre>
 * query     = SELECT item {"," item} FROM reference {join} [WHERE expression] [";"]
 * item      = "*" | name ".*" | expression [[AS] name]
 * reference = name [[AS] name] [FOR SYSTEM_TIME AS OF expression [[AS] name]]
 * join      = "," reference | [type] JOIN reference [ON expression | USING "(" name {"," name} ")"]
 * </pre>
 */
final class QueryParser {
    /** Words that are an alias only after AS, so that {@code a ANTI JOIN b} is never an inner join of "ANTI". */
    private static final Set<String> NO_BARE_ALIAS = Set.of(
            "SELECT",
            "FROM",
            "WHERE",
            "JOIN",
            "INNER",
            "LEFT",
            "RIGHT",
            "FULL",
            "OUTER",
            "SEMI",
            "ANTI",
            "CROSS",
            "NATURAL",
            "ASOF",
            "LATERAL",
            "ON",
            "USING",
            "FOR",
            "GROUP",
            "ORDER",
            "SORT",
            "CLUSTER",
            "DISTRIBUTE",
            "HAVING",
            "QUALIFY",
            "WINDOW",
            "LIMIT",
            "OFFSET",
            "FETCH",
            "UNION",
            "INTERSECT",
            "EXCEPT",
            "MINUS",
            "PIVOT",
            "UNPIVOT",
            "TABLESAMPLE",
            "MATCH_RECOGNIZE",
            "INTO",
            "NOT",
            "NULL",
            "ISNULL",
            "NOTNULL",
            "CASE",
            "WHEN",
            "THEN",
            "ELSE");

    private static final List<String> JOIN_WORDS = List.of("LEFT", "RIGHT", "FULL", "INNER", "SEMI", "ANTI", "OUTER");

    private final Tokens tokens;
    private final ExpressionParser expressions;

    private QueryParser(String sql, QueryLimits limits) {
        limits.checkSize(sql);
        this.tokens = new Tokens(sql);
        this.expressions = new ExpressionParser(tokens, limits);
    }

    static Select query(String sql, QueryLimits limits) {
        return new QueryParser(sql, limits).select();
    }

    static SqlNode expression(String sql, QueryLimits limits) {
        QueryParser parser = new QueryParser(sql, limits);
        SqlNode node = parser.expressions.expression();
        if (!parser.tokens.atEnd()) {
            throw parser.tokens.expected("the end of the expression", "write one expression, such as value % 10");
        }
        return node;
    }

    private Select select() {
        Unsupported.checkClause(tokens.peek());
        tokens.expect("SELECT", "SELECT columns FROM source JOIN other ON ...");
        if (tokens.peek().is("DISTINCT")) {
            throw Unsupported.of(
                    tokens.peek().offset(),
                    "DISTINCT",
                    "remove it; for one result for each left row, use LEFT SEMI JOIN");
        }
        if (tokens.peek().is("ALL")
                && !tokens.peek(1).is("FROM")
                && (tokens.peek(1).isName() || tokens.peek(1).is("*"))) {
            tokens.next();
        }
        List<Item> items = new ArrayList<>();
        do {
            items.add(item());
        } while (tokens.take(","));
        if (!tokens.take("FROM")) {
            Unsupported.checkClause(tokens.peek());
            throw tokens.expected("a comma or FROM", "write SELECT a, b AS name FROM source");
        }
        List<TableReference> from = new ArrayList<>(List.of(reference()));
        List<JoinClause> joinClauses = joinClauses(from);
        SqlNode where = tokens.take("WHERE") ? expressions.expression() : null;
        end(where == null);
        return new Select(items, from, joinClauses, where);
    }

    private void end(boolean mayJoin) {
        Unsupported.checkClause(tokens.peek());
        if (tokens.take(";") && !tokens.atEnd()) {
            throw Unsupported.of(
                    tokens.peek().offset(), "a second statement", "give each SELECT a pipeline of its own");
        }
        if (!tokens.atEnd()) {
            throw tokens.expected(
                    mayJoin ? "JOIN, WHERE or the end of the query" : "AND, OR or the end of the query",
                    "the order is SELECT, FROM, each JOIN with its ON, then one WHERE");
        }
    }

    private Item item() {
        Token qualifier = tokens.peek().isName()
                        && tokens.peek(1).is(".")
                        && tokens.peek(2).is("*")
                ? tokens.next()
                : null;
        if (qualifier == null ? tokens.take("*") : tokens.take(".", "*")) {
            if (tokens.peek().is("EXCEPT")) {
                throw Unsupported.of(tokens.peek().offset(), "* EXCEPT", "list the columns that you want");
            }
            return new Select.Star(qualifier);
        }
        int start = tokens.position();
        SqlNode value = expressions.expression();
        return new Select.Value(value, tokens.writtenSince(start), alias());
    }

    private @Nullable Token alias() {
        if (tokens.take("AS")) {
            if (!tokens.peek().isName()
                    || (tokens.peek().is("FROM")
                            && !tokens.peek(1).is("FROM")
                            && tokens.peek(1).isName())) {
                throw tokens.expected("a name after AS", "write a word, or any text in backticks");
            }
            return tokens.next();
        }
        return tokens.peek().isName() && !NO_BARE_ALIAS.contains(tokens.peek().key()) ? tokens.next() : null;
    }

    private TableReference reference() {
        Token first = tokens.peek();
        if (first.is("(")) {
            throw tokens.peek(1).is("SELECT") || tokens.peek(1).is("WITH")
                    ? Unsupported.subquery(first.offset())
                    : Unsupported.of(
                            first.offset(), "a join in parentheses", "write the joins as one chain, left to right");
        }
        if (first.is("LATERAL")) {
            Unsupported.checkClause(first);
        }
        Token name = tokens.name("the name of a source or table", "write FROM orders o");
        if (tokens.peek().is("(")) {
            throw Unsupported.of(
                    name.offset(),
                    "a table function",
                    "name a source; for windows, add to the ON: TUMBLE(a.ts, INTERVAL '1' HOUR) = TUMBLE(b.ts, INTERVAL '1' HOUR)");
        }
        if (tokens.peek().is("-") || tokens.peek().is(".")) {
            throw tokens.expected("the end of the name", "put a name that holds - or . in backticks");
        }
        Token alias = alias();
        SqlNode asOf = null;
        if (tokens.take("FOR")) {
            for (String word : List.of("SYSTEM_TIME", "AS", "OF")) {
                tokens.expect(word, "FOR SYSTEM_TIME AS OF o.ts");
            }
            asOf = expressions.expression();
            alias = alias == null ? alias() : alias;
        }
        checkNotAMisspeltJoin(alias);
        return new TableReference(name, alias == null ? name : alias, asOf);
    }

    /**
     * Refuses a likely typo. Read literally, {@code FROM orders LETF JOIN payments} is an inner join with the alias
     * LETF.
     */
    private void checkNotAMisspeltJoin(@Nullable Token alias) {
        if (alias != null
                && tokens.peek().is("JOIN")
                && alias.kind() == Token.Kind.WORD
                && !tokens.peek(-2).is("AS")) {
            for (String word : JOIN_WORDS) {
                if (alias.key().length() >= word.length() && NameLookup.distance(alias.key(), word) == 1) {
                    throw new QueryError(
                            QueryError.Code.SYNTAX,
                            alias.offset(),
                            "\"" + alias.text() + "\" would be an alias, which makes this an inner join",
                            "did you mean " + word + "?",
                            "or, for an alias, write AS " + alias.text());
                }
            }
        }
    }

    private List<JoinClause> joinClauses(List<TableReference> from) {
        List<JoinClause> joinClauses = new ArrayList<>();
        boolean afterComma = false;
        while (true) {
            int offset = tokens.peek().offset();
            boolean comma = tokens.take(",");
            JoinType type = comma ? JoinType.INNER : joinType();
            if (type == null) {
                return joinClauses;
            }
            if (afterComma && type.emitsUnmatched(Side.RIGHT)) {
                // A comma binds less tightly than JOIN, so this is not a left-to-right chain.
                throw Unsupported.of(offset, "a " + type + " JOIN after a comma", "write the comma as JOIN ... ON");
            }
            if (from.size() == QueryLimits.MAX_RELATIONS) {
                throw new QueryError(
                        QueryError.Code.TOO_LARGE,
                        offset,
                        "a query can join at most " + QueryLimits.MAX_RELATIONS + " sources and tables",
                        "split it into two pipelines");
            }
            afterComma |= comma;
            from.add(reference());
            joinClauses.add(comma ? new JoinClause(type, null, List.of(), offset) : condition(type, offset));
        }
    }

    private JoinClause condition(JoinType type, int joinOffset) {
        int offset = tokens.peek().offset();
        if (tokens.take("ON")) {
            return new JoinClause(type, expressions.expression(), List.of(), offset);
        }
        List<Token> using = new ArrayList<>();
        if (tokens.take("USING")) {
            tokens.expect("(", "USING (column)");
            do {
                using.add(tokens.name("a column's name", "write USING (column)"));
            } while (tokens.take(","));
            tokens.expect(")", "USING (column, other), with no alias before a name");
            return new JoinClause(type, null, using, offset);
        }
        if (type != JoinType.INNER) {
            throw tokens.expected("ON or USING", "say which rows match: ON b.id = a.id");
        }
        return new JoinClause(type, null, using, joinOffset);
    }

    private @Nullable JoinType joinType() {
        int offset = tokens.peek().offset();
        if (tokens.take("RIGHT", "SEMI") || tokens.take("RIGHT", "ANTI")) {
            throw Unsupported.of(offset, "a right semi or anti join", "swap the two sides, and write LEFT");
        }
        JoinType type;
        if (tokens.take("LEFT", "SEMI") || tokens.take("SEMI")) {
            type = JoinType.SEMI;
        } else if (tokens.take("LEFT", "ANTI") || tokens.take("ANTI")) {
            type = JoinType.ANTI;
        } else if (tokens.peek().is("LEFT")
                || tokens.peek().is("RIGHT")
                || tokens.peek().is("FULL")) {
            type = JoinType.valueOf(tokens.next().key());
            tokens.take("OUTER");
        } else if (tokens.peek().is("OUTER")) {
            throw tokens.expected("LEFT, RIGHT or FULL", "to keep both sides' unmatched rows, write FULL OUTER JOIN");
        } else if (tokens.take("INNER") || tokens.peek().is("JOIN")) {
            type = JoinType.INNER;
        } else {
            return null;
        }
        Unsupported.checkClause(tokens.peek());
        tokens.expect("JOIN", type + " JOIN");
        return type;
    }
}
