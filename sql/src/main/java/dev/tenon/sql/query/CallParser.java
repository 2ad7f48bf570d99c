package dev.tenon.sql.query;

import dev.tenon.core.aggregate.Aggregates;
import dev.tenon.core.expr.Constant;
import dev.tenon.core.value.Type;
import dev.tenon.sql.query.SqlNode.Invocation;
import dev.tenon.sql.query.SqlNode.Literal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Reads a function's arguments, with the forms that have keywords among them, such as CAST and EXTRACT. */
final class CallParser {
    private static final String TYPES = "use STRING, BIGINT, DOUBLE, DECIMAL, BOOLEAN, TIMESTAMP, DATE or JSON";

    /** The functions that mean nothing without OVER. */
    private static final Set<String> ANALYTIC = Set.of(
            "ROW_NUMBER", "RANK", "DENSE_RANK", "PERCENT_RANK", "CUME_DIST", "NTILE", "NTH_VALUE", "LAG", "LEAD");

    private final Tokens tokens;
    private final ExpressionParser expressions;
    private final NestedParser nested;

    CallParser(Tokens tokens, ExpressionParser expressions) {
        this.tokens = tokens;
        this.expressions = expressions;
        this.nested = new NestedParser(tokens, expressions);
    }

    /** Reads from after the opening parenthesis. */
    SqlNode call(Token function) {
        String name = function.text().toUpperCase(Locale.ROOT);
        int offset = function.offset();
        Unsupported.checkFunction(name, offset);
        if (Aggregates.named(name) != null
                || ANALYTIC.contains(name)
                || tokens.peek().is("DISTINCT")) {
            return aggregate(name, offset);
        }
        SqlNode call = switch (name) {
            case "CAST", "TRY_CAST" -> {
                SqlNode operand = expressions.expression();
                tokens.expect("AS", name + "(value AS BIGINT)");
                yield castTo(operand, name.equals("TRY_CAST"), offset);
            }
            case "EXTRACT" -> {
                SqlNode field = word();
                tokens.expect("FROM", "EXTRACT(HOUR FROM time)");
                yield new Invocation("DATE_PART", List.of(field, expressions.expression()), offset);
            }
            case "TRIM" -> trim(offset);
            case "OVERLAY" -> new Invocation(name, more(first(), "PLACING", "FROM", "FOR"), offset);
            case "STRUCT" -> struct(offset);
            case "JSON_OBJECT", "JSON_ARRAY" -> nested.json(name, offset);
            case "POSITION" -> {
                List<SqlNode> arguments = new ArrayList<>(List.of(expressions.sum()));
                yield new Invocation(name, more(arguments, "IN", "FROM"), offset);
            }
            case "SUBSTRING", "SUBSTR" -> new Invocation(name, more(first(), "FROM", "FOR"), offset);
            case "TIMESTAMPADD", "TIMESTAMPDIFF", "DATEADD", "DATE_ADD", "DATEDIFF", "DATE_DIFF", "TIMEDIFF" ->
                counted(name, offset);
            case "WINDOW", "TUMBLE", "SESSION_WINDOW" -> window(name, offset);
            case "FLOOR" -> {
                List<SqlNode> arguments = first();
                yield tokens.take("TO")
                        ? new Invocation("DATE_TRUNC", List.of(word(), arguments.get(0)), offset)
                        : new Invocation(name, more(arguments), offset);
            }
            case "CEIL", "CEILING" -> {
                List<SqlNode> arguments = first();
                yield new Invocation(
                        name, tokens.take("TO") ? List.of(arguments.get(0), word()) : more(arguments), offset);
            }
            case "RLIKE", "LIKE", "ILIKE", "SPLIT", "STR_TO_MAP" -> matching(name, offset);
            default ->
                name.startsWith("REGEXP")
                        ? matching(name, offset)
                        : new Invocation(name, tokens.peek().is(")") ? List.of() : more(first()), offset);
        };
        tokens.expect(")", "commas between the arguments of " + name + ", and ) after the last");
        if (tokens.peek().is("OVER")) {
            throw Unsupported.of(
                    tokens.peek().offset(), name + " with OVER", "put OVER after an aggregate, LAG or ROW_NUMBER");
        }
        return call;
    }

    private SqlNode aggregate(String name, int offset) {
        OverParser overs = new OverParser(tokens, expressions);
        boolean distinct = tokens.take("DISTINCT");
        if (tokens.peek().is("ALL") && tokens.peek(1).isName()) {
            tokens.next();
        }
        boolean star = name.equals("COUNT") && !distinct && tokens.take("*");
        List<SqlNode> arguments = star || tokens.peek().is(")") ? List.of() : expressions.list();
        boolean respectNulls = tokens.take("RESPECT", "NULLS");
        boolean ignoreNulls = !respectNulls && tokens.take("IGNORE", "NULLS");
        List<OrderByTerm> orderBy = overs.orderBy();
        tokens.expect(")", "commas between the arguments of " + name + ", and ) after the last");
        if (orderBy.isEmpty() && tokens.take("WITHIN", "GROUP", "(")) {
            orderBy = overs.orderBy();
            tokens.expect(")", "WITHIN GROUP (ORDER BY ts)");
        }
        SqlNode filter = null;
        if (tokens.take("FILTER", "(")) {
            tokens.expect("WHERE", "FILTER (WHERE condition)");
            filter = expressions.expression();
            tokens.expect(")", "FILTER (WHERE condition)");
        }
        if (!respectNulls && !ignoreNulls) {
            respectNulls = tokens.take("RESPECT", "NULLS");
            ignoreNulls = !respectNulls && tokens.take("IGNORE", "NULLS");
        }
        SqlNode.Aggregate call =
                new SqlNode.Aggregate(name, arguments, distinct, orderBy, filter, ignoreNulls, respectNulls, offset);
        if (ANALYTIC.contains(name) && !tokens.peek().is("OVER")) {
            throw tokens.expected("OVER", "write " + name + "(...) OVER (PARTITION BY k ORDER BY ts)");
        }
        return tokens.take("OVER") ? new SqlNode.Windowed(call, overs.over()) : call;
    }

    private List<SqlNode> first() {
        return new ArrayList<>(List.of(expressions.expression()));
    }

    /** Adds the remaining arguments. A keyword may stand for the comma of its position. */
    private List<SqlNode> more(List<SqlNode> arguments, String... keywords) {
        while (tokens.take(",")
                || (arguments.size() <= keywords.length && tokens.take(keywords[arguments.size() - 1]))) {
            arguments.add(nested.argument());
        }
        return arguments;
    }

    /** A unit or a field, with or without quotes. */
    private SqlNode word() {
        Token word = tokens.peek().kind() == Token.Kind.STRING
                ? tokens.next()
                : tokens.name("a unit", "write one such as HOUR");
        return new Literal(Constant.of(word.text().toUpperCase(Locale.ROOT)), word.offset());
    }

    /** DATEDIFF and DATE_ADD count days with two arguments, and any unit with three. */
    private SqlNode counted(String name, int offset) {
        List<SqlNode> arguments = more(first());
        boolean adds = name.endsWith("ADD");
        if (arguments.size() != 3 && name.startsWith("DATE")) {
            return new Invocation(adds ? "DATE_ADD" : "DATEDIFF", arguments, offset);
        }
        if (arguments.get(0) instanceof SqlNode.Name unit && unit.qualifier() == null) {
            arguments.set(0, new Literal(Constant.of(unit.name().text().toUpperCase(Locale.ROOT)), unit.offset()));
        }
        return new Invocation(adds ? "TIMESTAMPADD" : "TIMESTAMPDIFF", arguments, offset);
    }

    private SqlNode matching(String name, int offset) {
        List<SqlNode> arguments = first();
        if (tokens.take(",")) {
            Backslashes kind = name.startsWith("R") ? Backslashes.REGEX : Backslashes.LIKE;
            arguments.add(expressions.pattern(kind, expressions::expression));
        }
        if (name.equals("REGEXP_REPLACE") && tokens.take(",")) {
            arguments.add(expressions.pattern(Backslashes.REPLACEMENT, expressions::expression));
        }
        return new Invocation(name, more(arguments), offset);
    }

    private SqlNode window(String name, int offset) {
        List<SqlNode> arguments = more(first());
        for (int i = 1; i < arguments.size(); i++) {
            arguments.set(i, asInterval(arguments.get(i)));
        }
        return new Invocation(name, arguments, offset);
    }

    /** Reads text such as {@code '5 minutes'} as an interval, and leaves all else as it is. */
    static SqlNode asInterval(SqlNode length) {
        return length instanceof Literal literal
                        && literal.value() instanceof Constant constant
                        && constant.value() instanceof String text
                ? new Literal(Intervals.spelt(text, length.offset()), length.offset())
                : length;
    }

    /** As in Spark, a field is named by AS, or else after its column, or else by its place. */
    private SqlNode struct(int offset) {
        List<SqlNode> arguments = new ArrayList<>();
        do {
            SqlNode value = expressions.expression();
            String name = "col" + (arguments.size() / 2 + 1);
            if (tokens.take("AS")) {
                name = tokens.name("a field's name", "write STRUCT(value AS name)")
                        .text();
            } else if (value instanceof SqlNode.Name column) {
                name = column.name().text();
            } else if (value instanceof SqlNode.Member member) {
                name = member.name().text();
            }
            arguments.add(new Literal(Constant.of(name), value.offset()));
            arguments.add(value);
        } while (tokens.take(","));
        return new Invocation("NAMED_STRUCT", arguments, offset);
    }

    private SqlNode trim(int offset) {
        boolean named = !tokens.peek(1).is(")")
                && !tokens.peek(1).is(".")
                && !tokens.peek(1).is(",");
        String name = "TRIM";
        if (named && !tokens.take("BOTH")) {
            name = tokens.take("LEADING") ? "LTRIM" : tokens.take("TRAILING") ? "RTRIM" : name;
        }
        if (tokens.take("FROM")) {
            return new Invocation(name, first(), offset);
        }
        List<SqlNode> arguments = first();
        if (tokens.take("FROM")) {
            arguments.add(0, expressions.expression());
            if (!name.equals("TRIM")) {
                return new SqlNode.Operation(
                        name.equals("LTRIM") ? SqlNode.Operator.TRIM_LEADING : SqlNode.Operator.TRIM_TRAILING,
                        arguments,
                        offset);
            }
        } else if (tokens.peek().is(",")) {
            // Dialects disagree on which of two arguments is the text.
            throw tokens.expected("FROM or \")\"", "write TRIM('x' FROM text)");
        }
        return new Invocation(name, arguments, offset);
    }

    /** Reads a type. */
    SqlNode castTo(SqlNode operand, boolean lenient, int offset) {
        if (nested.startsType()) {
            return nested.castTo(operand, lenient, offset);
        }
        if (tokens.take("BINARY") || tokens.take("BYTES")) {
            return new Invocation("BINARY", List.of(operand), offset);
        }
        Token name = tokens.name("a type", TYPES);
        Type type = switch (name.key()) {
            case "STRING", "VARCHAR", "CHAR", "TEXT" -> Type.STRING;
            case "LONG", "BIGINT", "INT", "INTEGER", "SMALLINT", "TINYINT" -> Type.LONG;
            case "DOUBLE", "FLOAT", "REAL" -> Type.DOUBLE;
            case "DECIMAL", "DEC", "NUMERIC" -> Type.DECIMAL;
            case "BOOLEAN", "BOOL" -> Type.BOOLEAN;
            case "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "TIMESTAMPTZ", "DATETIME" -> Type.TIMESTAMP;
            case "DATE" -> Type.DATE;
            case "JSON" -> Type.JSON;
            default ->
                throw new QueryError(
                        QueryError.Code.UNKNOWN_NAME, name.offset(), "there is no type " + name.text(), TYPES);
        };
        if (name.is("DOUBLE")) {
            tokens.take("PRECISION");
        }
        List<Integer> sizes = new ArrayList<>();
        if (tokens.take("(")) {
            do {
                if (tokens.peek().kind() != Token.Kind.NUMBER
                        || !tokens.peek().text().matches("[0-9]{1,9}")) {
                    throw tokens.expected("a number of digits", "write DECIMAL(10, 2)");
                }
                sizes.add(Integer.valueOf(tokens.next().text()));
            } while (sizes.size() < 2 && tokens.take(","));
            tokens.expect(")", "DECIMAL(10, 2)");
        }
        boolean sized = type == Type.DECIMAL && !sizes.isEmpty();
        List<Integer> digits = sized ? List.of(sizes.get(0), sizes.size() > 1 ? sizes.get(1) : 0) : List.of();
        return new SqlNode.Cast(operand, type, digits, lenient, offset);
    }
}
