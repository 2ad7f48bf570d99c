package dev.tenon.sql.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.expr.FunctionRegistry;
import dev.tenon.core.value.Type;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FuzzTests {
    private static final List<String> QUERIES = List.of(
            "SELECT o . * , CASE WHEN p . k IS NULL THEN 'a' ELSE p . id END AS s FROM orders o LEFT JOIN payments p ON p . k = o . k AND p . ts BETWEEN o . ts AND o . ts + INTERVAL '1' HOUR WHERE o . k IN ( 1 , 2 )",
            "SELECT * FROM customers FOR SYSTEM_TIME AS OF o . ts AS c JOIN orders o USING ( k ) ANTI JOIN shipments s ON TUMBLE ( s . ts , INTERVAL 1 DAY ) = window ( o . ts , '1 day' )",
            "SELECT TRY_CAST ( k AS DECIMAL ( 4 , 2 ) ) , TRIM ( BOTH 'x' FROM id ) , EXTRACT ( HOUR FROM ts ) FROM orders WHERE id NOT LIKE 'a%' ESCAPE '!' ;");
    private static final List<String> VALUES = List.of(
            "n",
            "s",
            "d",
            "x",
            "ts",
            "day",
            "j",
            "none",
            "NULL",
            "TRUE",
            "0",
            "-1",
            "2",
            "9223372036854775807",
            "-9223372036854775808",
            "1e308",
            "1e900BD",
            "0.0",
            "''",
            "'hour'",
            "'$.a.b[2]'",
            "'(a)'",
            "'yyyy'",
            "'UTC'",
            "INTERVAL 1 MONTH",
            "INTERVAL -1 DAY",
            "INTERVAL 9223372036854775807 MICROSECONDS",
            "(ts - ts)",
            "ARRAY()",
            "ARRAY(n, none, 2)",
            "ARRAY(s, 'b')",
            "ARRAY(STRUCT(s, d))",
            "ARRAY(ARRAY(ts), NULL)",
            "MAP('a', x, s, NULL)",
            "STRUCT(day, j)",
            "CAST(NULL AS DATE)",
            "TIMESTAMP '9999-12-31 23:59:59'");
    private static final List<String> OPERATORS =
            List.of("+", "-", "*", "/", "%", "DIV", "=", "<", "<=>", "AND", "OR", "||", "LIKE", "RLIKE");
    private static final List<String> FUNCTIONS = List.copyOf(FunctionRegistry.names());

    @Test
    void damagedSqlGivesAPlanOrALocatedError() {
        List<String> words =
                new ArrayList<>(List.of("'", "`", "/*", "--", "\\", "\0", "\ud83d", "1e", "::", "RIGHT", "FULL"));
        QUERIES.forEach(query -> words.addAll(List.of(query.split(" ", -1))));
        words.addAll(VALUES);
        int planned = 0;
        for (long seed = 0; seed < 15_000; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            List<String> tokens = new ArrayList<>(List.of(pick(random, QUERIES).split(" ", -1)));
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                int at = random.nextInt(tokens.size());
                tokens.set(
                        at, pick(random, List.of("", pick(random, words), tokens.get(at) + " " + pick(random, words))));
            }
            String whole = String.join(" ", tokens);
            String sql = random.nextInt(10) == 0 ? whole.substring(0, random.nextInt(whole.length())) : whole;
            planned += survives(seed, sql, () -> Shop.plan(sql));
        }
        assertThat(planned).isGreaterThan(100);
    }

    @Test
    void anExpressionThatPlansNeverThrowsAndGivesItsOwnType() {
        int planned = 0;
        for (long seed = 0; seed < 30_000; seed++) {
            String sql = expression(new SplittableRandom(seed), 2);
            planned += survives(seed, sql, () -> {
                Expr expr = QueryPlanner.expression(sql, ExpressionTests.COLUMNS);
                Object value = expr.evaluate(ExpressionTests.ROW, new Failures());
                Class<?> wanted = switch (expr.type().kind()) {
                    case STRING, JSON -> String.class;
                    case LONG, TIMESTAMP, DATE -> Long.class;
                    case DOUBLE -> Double.class;
                    case DECIMAL -> BigDecimal.class;
                    case BOOLEAN -> Boolean.class;
                    case ARRAY, STRUCT -> List.class;
                    case MAP -> SortedMap.class;
                };
                assertThat(value == null || wanted.isInstance(value)).as(sql).isTrue();
                assertThat(expr.signature()).isNotEmpty();
            });
        }
        assertThat(planned).isGreaterThan(3000);
    }

    private static String expression(SplittableRandom random, int depth) {
        int next = random.nextInt(4) == 0 ? depth - 1 : 0;
        return switch (depth == 0 ? -1 : random.nextInt(6)) {
            case -1 -> pick(random, VALUES);
            case 0, 1 ->
                "(" + expression(random, next) + " " + pick(random, OPERATORS) + " " + expression(random, next) + ")";
            case 2 ->
                pick(random, List.of("CAST(", "TRY_CAST(")) + expression(random, next) + " AS "
                        + pick(random, Type.SCALARS) + ")";
            default ->
                IntStream.rangeClosed(0, random.nextInt(3))
                        .mapToObj(i -> expression(random, next))
                        .collect(Collectors.joining(", ", pick(random, FUNCTIONS) + "(", ")"));
        };
    }

    private static int survives(long seed, String sql, Runnable attempt) {
        try {
            attempt.run();
            return 1;
        } catch (QueryError e) {
            assertThat(e.offset()).as("seed %d: %s", seed, sql).isBetween(0, sql.length());
            assertThat(e.fixes()).as("seed %d: %s", seed, sql).isNotEmpty();
            return 0;
        } catch (RuntimeException e) {
            return fail("seed " + seed + ": " + sql, e);
        }
    }

    private static <T> T pick(SplittableRandom random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
