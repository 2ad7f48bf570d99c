package dev.tenon.sql.query;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the arguments of one call of TUMBLE, HOP, CUMULATE or SESSION in a FROM clause, by position or by name. */
final class WindowTableParser {
    private static final Map<String, List<String>> PARAMETERS = Map.of(
            "TUMBLE", List.of("DATA", "TIMECOL", "SIZE", "OFFSET"),
            "HOP", List.of("DATA", "TIMECOL", "SLIDE", "SIZE", "OFFSET"),
            "CUMULATE", List.of("DATA", "TIMECOL", "STEP", "SIZE", "OFFSET"),
            "SESSION", List.of("DATA", "TIMECOL", "GAP"));

    private final Tokens tokens;
    private final ExpressionParser expressions;
    private final QueryParser queries;
    private final Token function;
    private final List<String> parameters;
    private final Map<String, SqlNode> lengths = new HashMap<>();
    private final List<SqlNode> partitionBy = new ArrayList<>();
    private @Nullable FromItem table;
    private SqlNode.@Nullable Name time;

    WindowTableParser(Tokens tokens, ExpressionParser expressions, QueryParser queries) {
        this.tokens = tokens;
        this.expressions = expressions;
        this.queries = queries;
        this.function = tokens.next();
        this.parameters = PARAMETERS.getOrDefault(function.key(), List.of());
    }

    static boolean reads(Token function) {
        return PARAMETERS.containsKey(function.key());
    }

    void readArguments() {
        tokens.expect("(", form());
        List<String> open = new ArrayList<>(parameters);
        do {
            boolean named = tokens.peek(1).is("=>");
            String parameter = named ? tokens.peek().key() : open.isEmpty() ? "" : open.get(0);
            if (!open.remove(parameter)) {
                throw tokens.expected(
                        open.isEmpty() ? "no more arguments" : String.join(" or ", open), "write " + form());
            }
            if (named) {
                tokens.take(parameter, "=>");
            }
            switch (parameter) {
                case "DATA" -> readTable();
                case "TIMECOL" -> readTime();
                default -> lengths.put(parameter, length());
            }
        } while (tokens.take(","));
        tokens.expect(")", form());
    }

    FromItem.WindowTable call(FromItem.@Nullable Alias alias) {
        List<SqlNode> inOrder = new ArrayList<>();
        for (String parameter : parameters.subList(2, parameters.size())) {
            SqlNode length = lengths.get(parameter);
            if (!parameter.equals("OFFSET")) {
                inOrder.add(given(length, parameter));
            }
        }
        return new FromItem.WindowTable(
                function,
                given(table, "DATA"),
                partitionBy,
                given(time, "TIMECOL"),
                inOrder,
                lengths.get("OFFSET"),
                alias);
    }

    private <T> T given(@Nullable T argument, String parameter) {
        if (argument == null) {
            throw new QueryError(
                    QueryError.Code.SYNTAX,
                    function.offset(),
                    function.key() + " lacks its argument " + parameter,
                    "write " + form());
        }
        return argument;
    }

    private void readTable() {
        int offset = tokens.peek().offset();
        tokens.take("TABLE");
        if (queries.startsSubquery()) {
            table = new FromItem.Derived(queries.subquery(), null, null, offset);
        } else {
            boolean enclosed = tokens.take("(");
            tokens.take("TABLE");
            Token name = tokens.name("the name of a source or view", "write " + form());
            table = new FromItem.Named(name, new FromItem.Alias(name, List.of()), null);
            if (enclosed) {
                tokens.expect(")", form());
            }
        }
        if (tokens.take("PARTITION", "BY")) {
            boolean enclosed = tokens.take("(");
            do {
                partitionBy.add(expressions.expression());
            } while (!tokens.peek(1).is("DESCRIPTOR") && !tokens.peek(2).is("=>") && tokens.take(","));
            if (enclosed) {
                tokens.expect(")", "PARTITION BY (a, b)");
            }
        }
    }

    private void readTime() {
        boolean enclosed = tokens.take("DESCRIPTOR", "(");
        Token first = tokens.name("DESCRIPTOR and the time column", "write " + form());
        time = tokens.take(".")
                ? new SqlNode.Name(first, tokens.name("the time column", "write " + form()))
                : new SqlNode.Name(null, first);
        if (enclosed) {
            tokens.expect(")", form());
        }
    }

    private SqlNode length() {
        return CallParser.asInterval(expressions.expression());
    }

    private String form() {
        return switch (function.key()) {
            case "TUMBLE" -> "TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR))";
            case "SESSION" -> "TABLE(SESSION(TABLE t PARTITION BY k, DESCRIPTOR(ts), INTERVAL '5' MINUTE))";
            default -> "TABLE(" + function.key() + "(TABLE t, DESCRIPTOR(ts), INTERVAL '5' MINUTE, INTERVAL '1' HOUR))";
        };
    }
}
