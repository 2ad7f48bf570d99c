package dev.tenon.sql.query;

import dev.tenon.core.expr.Casts;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.JsonConversions;
import dev.tenon.core.value.Type;
import dev.tenon.core.value.WrittenType;
import dev.tenon.sql.query.SqlNode.Invocation;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Reads the forms that only nested values have: their types, lambdas, and the calls that build JSON. */
record NestedParser(Tokens tokens, ExpressionParser expressions) {
    private static final Set<String> NESTED_TYPES = Set.of("ARRAY", "MAP", "STRUCT", "ROW");

    boolean startsType() {
        return NESTED_TYPES.contains(tokens.peek().key());
    }

    /** Reads a type for which {@link #startsType} is true. */
    SqlNode castTo(SqlNode operand, boolean lenient, int offset) {
        int start = tokens.position();
        Token first = tokens.next();
        int open = 0;
        while (!tokens.atEnd() && (open > 0 || (tokens.position() == start + 1 && opens(tokens.peek())))) {
            Token token = tokens.next();
            open += opens(token) ? 1 : token.is(">") || token.is(")") ? -1 : 0;
        }
        WrittenType type;
        try {
            type = WrittenType.parse(tokens.writtenSince(start));
        } catch (WrittenType.Invalid e) {
            throw new QueryError(QueryError.Code.SYNTAX, first.offset(), "this is not a type: " + e.reason(), e.fix());
        }
        UnaryOperator<Expr> cast = value -> Casts.cast(value, type);
        return new SqlNode.Form(
                List.of(operand), all -> lenient ? Casts.attempt(all.get(0), cast) : cast.apply(all.get(0)), offset);
    }

    private static boolean opens(Token token) {
        return token.is("<") || token.is("(");
    }

    /** Reads a function's argument, which may be a lambda. */
    SqlNode argument() {
        int offset = tokens.peek().offset();
        boolean several = tokens.peek().is("(");
        int ahead = several ? 1 : 0;
        List<Token> parameters = new ArrayList<>(List.of(tokens.peek(ahead++)));
        while (several && tokens.peek(ahead).is(",") && tokens.peek(ahead + 1).isName()) {
            parameters.add(tokens.peek(ahead + 1));
            ahead += 2;
        }
        boolean closed = !several || tokens.peek(ahead++).is(")");
        if (!closed
                || !parameters.get(0).isName()
                || !tokens.peek(ahead).is("-")
                || !tokens.peek(ahead + 1).is(">")) {
            return expressions.expression();
        }
        for (int i = 0; i < ahead + 2; i++) {
            tokens.next();
        }
        return new SqlNode.Lambda(parameters, expressions.expression(), offset);
    }

    /** Reads the arguments of JSON_OBJECT or JSON_ARRAY. */
    SqlNode json(String name, int offset) {
        boolean isObject = name.equals("JSON_OBJECT");
        List<SqlNode> arguments = new ArrayList<>();
        if (!tokens.peek().is(")")) {
            do {
                if (isObject) {
                    arguments.add(key());
                }
                arguments.add(jsonValue());
            } while (tokens.take(","));
        }
        boolean keepsNulls = tokens.take("NULL", "ON", "NULL") || (!tokens.take("ABSENT", "ON", "NULL") && isObject);
        if (keepsNulls == isObject) {
            return new Invocation(name, arguments, offset);
        }
        return new SqlNode.Form(
                arguments, isObject ? JsonConversions::objectWithoutNulls : JsonConversions::arrayWithNulls, offset);
    }

    private SqlNode key() {
        Token second = tokens.peek(1);
        // A column may be named key.
        if (second.kind() != Token.Kind.SYMBOL && !second.is("VALUE")) {
            tokens.take("KEY");
        }
        SqlNode key = expressions.expression();
        if (!tokens.take(",")) {
            tokens.expect("VALUE", "JSON_OBJECT('name' VALUE value)");
        }
        return key;
    }

    /** These two functions give text, but as in Flink one that stands directly inside another is not quoted. */
    private SqlNode jsonValue() {
        boolean startsAsJson = tokens.peek().is("JSON_OBJECT") || tokens.peek().is("JSON_ARRAY");
        SqlNode value = expressions.expression();
        boolean isJson = startsAsJson
                && (value instanceof SqlNode.Form
                        || (value instanceof Invocation call && call.name().startsWith("JSON_")));
        return tokens.take("FORMAT", "JSON") || isJson
                ? new SqlNode.Cast(value, Type.JSON, List.of(), false, value.offset())
                : value;
    }
}
