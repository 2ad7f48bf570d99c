package dev.tenon.sql.query;

import dev.tenon.core.expr.Constant;
import dev.tenon.core.value.Type;
import dev.tenon.sql.query.SqlNode.Invocation;
import dev.tenon.sql.query.SqlNode.Literal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Reads a function's arguments, with the forms that have keywords among them, such as CAST and EXTRACT. */
final class CallParser {
    private static final String TYPES = "use STRING, BIGINT, DOUBLE, DECIMAL, BOOLEAN, TIMESTAMP, DATE or JSON";

    private final Tokens tokens;
    private final ExpressionParser expressions;

    CallParser(Tokens tokens, ExpressionParser expressions) {
        this.tokens = tokens;
        this.expressions = expressions;
    }

    /** Reads from after the opening parenthesis. */
    SqlNode call(Token function) {
        String name = function.text().toUpperCase(Locale.ROOT);
        int offset = function.offset();
        Unsupported.checkFunction(name, offset);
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
            case "RLIKE", "REGEXP_LIKE", "REGEXP_EXTRACT", "REGEXP_REPLACE" -> regex(name, offset);
            case "POSITION" -> {
                List<SqlNode> arguments = new ArrayList<>(List.of(expressions.sum()));
                yield new Invocation(name, more(arguments, "IN", "FROM"), offset);
            }
            case "SUBSTRING", "SUBSTR" -> new Invocation(name, more(first(), "FROM", "FOR"), offset);
            case "TIMESTAMPADD", "TIMESTAMPDIFF", "DATEADD", "DATE_ADD", "DATEDIFF", "DATE_DIFF" ->
                counted(name, offset);
            case "WINDOW", "TUMBLE" -> window(name, offset);
            case "FLOOR" -> {
                List<SqlNode> arguments = first();
                yield tokens.take("TO")
                        ? new Invocation("DATE_TRUNC", List.of(word(), arguments.get(0)), offset)
                        : new Invocation(name, more(arguments), offset);
            }
            default -> new Invocation(name, tokens.peek().is(")") ? List.of() : more(first()), offset);
        };
        tokens.expect(")", "commas between the arguments of " + name + ", and ) after the last");
        if (tokens.peek().is("OVER")) {
            throw Unsupported.over(tokens.peek().offset());
        }
        return call;
    }

    private List<SqlNode> first() {
        return new ArrayList<>(List.of(expressions.expression()));
    }

    /** Adds the remaining arguments. A keyword may stand for the comma of its position. */
    private List<SqlNode> more(List<SqlNode> arguments, String... keywords) {
        while (tokens.take(",")
                || (arguments.size() <= keywords.length && tokens.take(keywords[arguments.size() - 1]))) {
            arguments.add(expressions.expression());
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

    private SqlNode regex(String name, int offset) {
        List<SqlNode> arguments = first();
        if (tokens.take(",")) {
            arguments.add(expressions.pattern(Backslashes.REGEX, expressions::expression));
        }
        if (name.equals("REGEXP_REPLACE") && tokens.take(",")) {
            arguments.add(expressions.pattern(Backslashes.REPLACEMENT, expressions::expression));
        }
        return new Invocation(name, more(arguments), offset);
    }

    private SqlNode window(String name, int offset) {
        List<SqlNode> arguments = more(first());
        if (arguments.size() > 2) {
            throw Unsupported.of(
                    arguments.get(2).offset(),
                    "a window that slides or has an offset",
                    "give only the time and the size, or bound the two times with BETWEEN");
        }
        if (arguments.size() == 2
                && arguments.get(1) instanceof Literal size
                && size.value() instanceof Constant constant
                && constant.value() instanceof String text) {
            arguments.set(1, new Literal(Intervals.spelt(text, size.offset()), size.offset()));
        }
        return new Invocation(name, arguments, offset);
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
