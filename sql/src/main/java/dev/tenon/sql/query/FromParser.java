package dev.tenon.sql.query;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Side;
import dev.tenon.sql.EditDistance;
import dev.tenon.sql.query.FromItem.Alias;
import dev.tenon.sql.query.FromItem.Generator;
import dev.tenon.sql.query.Select.JoinClause;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a FROM clause.
 *
 * <pre>
 * from      = reference {join}
 * reference = (name | "(" query ")") [alias] [FOR SYSTEM_TIME AS OF expression [alias]]
 *           | "(" from ")" | [LATERAL] (TABLE "(" function ")" | function) [alias]
 * alias     = [AS] name ["(" name {"," name} ")"]
 * join      = "," reference | [ASOF] [type] JOIN reference [ON expression | USING "(" name {"," name} ")"]
 *           | LATERAL VIEW [OUTER] function [name] [[AS] name {"," name}]
 * </pre>
 */
final class FromParser {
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
            "MATCH_CONDITION",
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
    private final QueryParser queries;

    FromParser(Tokens tokens, ExpressionParser expressions, QueryParser queries) {
        this.tokens = tokens;
        this.expressions = expressions;
        this.queries = queries;
    }

    FromItem from() {
        FromItem from = reference();
        boolean afterComma = false;
        for (int count = 1; ; count++) {
            int offset = tokens.peek().offset();
            if (tokens.take("LATERAL", "VIEW")) {
                QueryLimits.checkRelations(count + 1, offset);
                from = lateralView(from, offset);
                continue;
            }
            boolean comma = tokens.take(",");
            boolean asOf = !comma && tokens.take("ASOF");
            JoinType type = comma ? JoinType.INNER : joinType();
            if (type == null) {
                if (asOf) {
                    throw tokens.expected("JOIN or LEFT JOIN", "write a ASOF JOIN b ON a.k = b.k AND a.ts >= b.ts");
                }
                return from;
            }
            if (!comma) {
                asOf |= tokens.take("ASOF");
                Unsupported.checkClause(tokens.peek());
                tokens.expect("JOIN", type + " JOIN");
            }
            if (afterComma && type.emitsUnmatched(Side.RIGHT)) {
                // A comma binds less tightly than JOIN, so this is not a left-to-right chain.
                throw Unsupported.of(offset, "a " + type + " JOIN after a comma", "write the comma as JOIN ... ON");
            }
            QueryLimits.checkRelations(count + 1, offset);
            afterComma |= comma;
            boolean outer =
                    tokens.peek(tokens.peek().is("LATERAL") ? 1 : 0).key().endsWith("_OUTER");
            FromItem right = reference();
            boolean unnests = right instanceof FromItem.Unnest;
            if (unnests && outer && type == JoinType.INNER && !tokens.peek().is("ON")) {
                type = JoinType.LEFT;
            }
            boolean bare = comma
                    || (unnests && !tokens.peek().is("ON") && !tokens.peek().is("USING"));
            from = new FromItem.Joined(
                    from,
                    right,
                    bare ? new JoinClause(type, null, List.of(), offset, asOf) : condition(type, offset, asOf));
        }
    }

    /** Reads the name that is given to a value or a table, if one comes next. */
    @Nullable
    Token aliasName() {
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

    private @Nullable Alias alias() {
        Token name = aliasName();
        return name == null ? null : new Alias(name, columnNames());
    }

    /** Reads names in parentheses, or returns an empty list if none come next. */
    List<Token> columnNames() {
        List<Token> names = new ArrayList<>();
        if (tokens.take("(")) {
            do {
                names.add(tokens.name("a column's name", "write name (a, b)"));
            } while (tokens.take(","));
            tokens.expect(")", "name (a, b)");
        }
        return names;
    }

    private FromItem reference() {
        int offset = tokens.peek().offset();
        if (tokens.take("LATERAL") && tokens.peek().is("(")) {
            throw Unsupported.of(
                    offset,
                    "a LATERAL subquery",
                    "join the subquery, and move its conditions on the left row to the ON");
        }
        Query subquery = queries.startsSubquery() ? queries.subquery() : null;
        if (subquery == null && tokens.take("(")) {
            FromItem inner = expressions.nested(offset, this::from);
            tokens.expect(")", "a ) for each (");
            if (aliasName() != null) {
                throw Unsupported.of(
                        tokens.peek(-1).offset(),
                        "an alias of a join",
                        "write (SELECT ... FROM a JOIN b ON ...) AS name");
            }
            return inner;
        }
        if (subquery == null && tokens.peek().is("VALUES") && tokens.peek(1).is("(")) {
            Unsupported.checkClause(tokens.peek());
        }
        if (subquery == null && tokens.peek().isName() && tokens.peek(1).is("(")) {
            return function();
        }
        Token name = subquery != null ? null : tokens.name("the name of a source or table", "write FROM orders o");
        if (tokens.peek().is("-") || tokens.peek().is(".")) {
            throw tokens.expected("the end of the name", "put a name that holds - or . in backticks");
        }
        Alias alias = alias();
        SqlNode asOf = null;
        if (tokens.take("FOR")) {
            for (String word : List.of("SYSTEM_TIME", "AS", "OF")) {
                tokens.expect(word, "FOR SYSTEM_TIME AS OF o.ts");
            }
            asOf = expressions.expression();
            alias = alias == null ? alias() : alias;
        }
        checkNotAMisspeltJoin(alias == null || !alias.columns().isEmpty() ? null : alias.name());
        return name == null
                ? new FromItem.Derived(requireNonNull(subquery), alias, asOf, offset)
                : new FromItem.Named(name, alias == null ? new Alias(name, List.of()) : alias, asOf);
    }

    private FromItem function() {
        boolean enclosed = tokens.take("TABLE", "(");
        Token name = tokens.peek();
        if (WindowTableParser.reads(name)) {
            WindowTableParser window = new WindowTableParser(tokens, expressions, queries);
            window.readArguments();
            close(enclosed);
            return window.call(alias());
        }
        Generator generator = name.is("UNNEST") ? Generator.UNNEST : generator(name);
        List<SqlNode> collections = collections();
        close(enclosed);
        boolean ordinality = tokens.take("WITH", "ORDINALITY");
        return new FromItem.Unnest(generator, collections, ordinality, alias(), name.offset());
    }

    private void close(boolean enclosed) {
        if (enclosed) {
            tokens.expect(")", "a ) for each (");
        }
    }

    private static Generator generator(Token name) {
        Generator generator = Generator.named(name.key());
        if (generator == null) {
            throw Unsupported.of(
                    name.offset(),
                    "the table function " + name.text(),
                    "use UNNEST, explode, posexplode, inline, TUMBLE, HOP, CUMULATE or SESSION");
        }
        return generator;
    }

    /** Reads a generator's name and its arguments. */
    List<SqlNode> collections() {
        String form = tokens.next().text() + "(items)";
        tokens.expect("(", form);
        List<SqlNode> collections = expressions.list();
        tokens.expect(")", form);
        return collections;
    }

    private FromItem lateralView(FromItem left, int offset) {
        boolean outer = tokens.take("OUTER") || tokens.peek().key().endsWith("_OUTER");
        Token function = tokens.peek();
        Generator generator = generator(function);
        List<SqlNode> collections = collections();
        Token name = tokens.peek().is("AS") ? null : aliasName();
        List<Token> columns = new ArrayList<>();
        for (Token column = aliasName(); column != null; ) {
            columns.add(column);
            column = tokens.take(",") ? tokens.name("a column's name", "write AS position, item") : null;
        }
        // With no name of its own, the view gets one that no query can spell.
        Token unnamed = new Token(Token.Kind.QUOTED_NAME, "", "", "", offset);
        return new FromItem.Joined(
                left,
                new FromItem.Unnest(
                        generator,
                        collections,
                        false,
                        new Alias(name == null ? unnamed : name, columns),
                        function.offset()),
                new JoinClause(outer ? JoinType.LEFT : JoinType.INNER, null, List.of(), offset, false));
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
                if (alias.key().length() >= word.length() && EditDistance.between(alias.key(), word) == 1) {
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

    private JoinClause condition(JoinType type, int joinOffset, boolean asOf) {
        int offset = tokens.peek().offset();
        if (tokens.peek().is("MATCH_CONDITION")) {
            throw Unsupported.of(offset, "MATCH_CONDITION", "put the comparison in the ON: a.k = b.k AND a.ts >= b.ts");
        }
        if (tokens.take("ON")) {
            return new JoinClause(type, expressions.expression(), List.of(), offset, asOf);
        }
        List<Token> using = new ArrayList<>();
        if (tokens.take("USING")) {
            tokens.expect("(", "USING (column)");
            do {
                using.add(tokens.name("a column's name", "write USING (column)"));
            } while (tokens.take(","));
            tokens.expect(")", "USING (column, other), with no alias before a name");
            return new JoinClause(type, null, using, offset, asOf);
        }
        if (type != JoinType.INNER || asOf) {
            throw tokens.expected("ON or USING", "say which rows match: ON b.id = a.id");
        }
        return new JoinClause(type, null, using, joinOffset, false);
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
        } else if (tokens.take("INNER") || tokens.take("CROSS") || tokens.peek().is("JOIN")) {
            type = JoinType.INNER;
        } else {
            return null;
        }
        return type;
    }
}
