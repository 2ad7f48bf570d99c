package dev.tenon.sql.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.expr.FunctionRegistry;
import dev.tenon.core.spec.Column;
import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionTests {
    static final List<Column> COLUMNS = List.of(
            Column.of("n", Type.LONG),
            Column.of("s", Type.STRING),
            Column.of("d", Type.DECIMAL),
            Column.of("x", Type.DOUBLE),
            Column.of("ts", Type.TIMESTAMP),
            Column.of("day", Type.DATE),
            Column.of("j", Type.JSON),
            Column.of("none", Type.LONG));
    static final Object[] ROW = {
        7L,
        "a😀c",
        new BigDecimal("2.50"),
        -2.5,
        Timestamps.parse("2024-01-31T10:20:30.5Z", ZoneOffset.UTC),
        Timestamps.parseDate("2024-01-31"),
        "{\"a\":{\"b\":[1,\"x,]\\\"\",{\"c\":null}]},\"e\":\"\\u00e9\"}",
        null
    };

    @ParameterizedTest(name = "{0}")
    @CsvFileSource(
            resources = {"expressions.txt", "nested-expressions.txt", "functions.txt"},
            delimiterString = " => ",
            quoteCharacter = '~')
    void meansWhatTheManualSays(String sql, String expected) {
        Expr expr = QueryPlanner.expression(sql, COLUMNS);
        assertThat(outcome(expr)).isEqualTo(expected);
        assertThat(outcome(QueryPlanner.expression(expr.sql(), COLUMNS)))
                .as(expr.sql())
                .isEqualTo(expected);
    }

    private static String outcome(Expr expr) {
        Failures failures = new Failures();
        String value = new Constant(expr.type(), expr.evaluate(ROW, failures)).sql();
        return failures.count() == 0 ? value : value + ", counted " + failures.count();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"hour", "time", "value", "next", "date", "timestamp", "interval", "end", "left", "order", "count"
            })
    void everydayWordsAreNames(String word) {
        Expr expr = QueryPlanner.expression(word + " - 1 + " + word, List.of(Column.of(word, Type.LONG)));
        assertThat(expr.evaluate(new Object[] {5L}, new Failures())).isEqualTo(9L);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            s RLIKE '^\\d+' => write r'^\\d+', or '^\\\\d+'
            REGEXP_LIKE(s, 'a' || '\\.') => write r'\\.', or '\\\\.'
            REGEXP_EXTRACT(s, '\\b(a)') => write r'\\b(a)', or '\\\\b(a)'
            REGEXP_REPLACE(s, '[a\\-c]', '') => write r'[a\\-c]', or '[a\\\\-c]'
            REGEXP_REPLACE(s, '(a)', '\\1') => write $1 for a group
            s LIKE 'C:\\dir%' => write r'C:\\\\dir%', or 'C:\\\\\\\\dir%'
            LTRIM(s, j) => write TRIM(LEADING s FROM j) for Spark's meaning, or TRIM(LEADING j FROM s) for Flink's
            TO_DATE(s, 'YYYY-MM-dd') => write yyyy for the year
            FROM_UNIXTIME(n, 'dd.MM.YY') => write yyyy for the year
            DATE_FORMAT(ts, 'yyyy-ww') => use WEEKOFYEAR
            DATE_FORMAT(ts, 'MMMMM') => write MMMM
                        UNBASE64(s) => write CAST(UNBASE64(s) AS STRING)
            UPPER(UNHEX(s)) => write CAST(UNHEX(s) AS STRING)
            SUBSTRING(s, UNHEX(s)) => write CAST(UNHEX(s) AS STRING)
            UNHEX(s) = n => convert it: CAST(n AS STRING)
                        s | 'x' => convert it: CAST(s AS BIGINT); || joins text
            n > 1 && n < 9 => write AND
            s SIMILAR TO '[[:alpha:]]' => write a class as a range
            REGEXP_COUNT(s, '\\d') => write r'\\d'
            /*+ STATE_TTL('o' = '1d') */ n => remove it; set retention:
            n /*+ broadcast(o) */ => remove it; to keep it as a comment
            HASH(d) => hash its text
            BITAND(x, 1) => convert it: CAST(x AS BIGINT)
            FORMAT_STRING('%2000000000s', s) => use a smaller one
            FORMAT_STRING('%.99999999999f', x) => use a smaller one
            FORMAT_STRING('%d', s) => for example FORMAT_STRING
            FORMAT_STRING('%s %s', s) => for example FORMAT_STRING
            FORMAT_STRING('%s', ts) => give it as text
            TO_CHAR(n, '9,,9') => write 0 or 9 for each digit
            PARSE_URL(s, 'host') => use one of PROTOCOL
            TO_TIMESTAMP_LTZ(n) => give 0 for seconds
            TRUNC(ts, 'HOUR') => write DATE_TRUNC('HOUR', ts)
            TRUNC(x, 2) => for a number, write TRUNCATE
            CONVERT_TZ(s, 'UTC', 'Mars/Olympus') => for example 'Europe/Paris'
            SPLIT_INDEX(s, 44, 0) => put it in quotes
            TO_DATE(s, 'yyyy Q') => for example 'yyyy-MM-dd
            """)
    void whatWouldMisleadIsRefusedWithTheRightSpelling(String sql, String fix) {
        assertThatThrownBy(() -> QueryPlanner.expression(sql, COLUMNS))
                .isInstanceOfSatisfying(
                        QueryError.class,
                        error -> assertThat(error.fixes().get(0)).startsWith(fix));
    }

    /** State is checked against the signatures that it was stored with, so these must never change. */
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            TRIM(LEADING '0' FROM s) => LTRIM($0.s, '0')
            LTRIM(s, '0') => LTRIM($0.s, '0')
            RTRIM('0', s) => RTRIM('0', $0.s)
            UNIX_SECONDS(ts) => UNIX_TIMESTAMP($0.ts)
            YEAR(s) => YEAR($0.s)
            +s => $0.s
            POSITION('a', s, n) => LOCATE('a', $0.s, $0.n)
            TO_DATE(ts, 'yyyy') => CAST(TO_TIMESTAMP($0.ts, 'yyyy') AS DATE)
            day + INTERVAL 24 HOURS => $0.day + INTERVAL '1' DAY
            EXTRACT(EPOCH FROM ts - day) => CAST($0.ts - $0.day AS DECIMAL)
            s RLIKE '(a|)' => REGEXP_LIKE($0.s, '(a|)')
            """)
    void aSignatureIsTheOneThatStateWasStoredWith(String sql, String signature) {
        assertThat(QueryPlanner.expression(sql, COLUMNS).signature()).isEqualTo(signature);
    }

    @Test
    void anExactNameWinsOverOneInAnotherCase() {
        List<Column> columns = List.of(Column.of("id", Type.LONG), Column.of("ID", Type.STRING));
        assertThat(QueryPlanner.expression("ID", columns).type()).isEqualTo(Type.STRING);
        assertThatThrownBy(() -> QueryPlanner.expression("Id", columns))
                .hasMessage("this feed has more than one column Id");
    }

    @Test
    void likeAgreesWithARegularExpression() {
        long seed = 11;
        Random random = new Random(seed);
        Expr like =
                QueryPlanner.expression("a LIKE b", List.of(Column.of("a", Type.STRING), Column.of("b", Type.STRING)));
        for (int i = 0; i < 5000; i++) {
            String text = word(random, List.of("a", "b", "😀"));
            String pattern = word(random, List.of("a", "😀", "%", "%", "_"));
            assertThat(like.evaluate(new Object[] {text, pattern}, new Failures()))
                    .as("seed %d: %s LIKE %s", seed, text, pattern)
                    .isEqualTo(text.matches(pattern.replace("%", ".*").replace('_', '.')));
        }
    }

    private static String word(Random random, List<String> letters) {
        return random.ints(random.nextInt(6), 0, letters.size())
                .mapToObj(letters::get)
                .collect(Collectors.joining());
    }

    @Test
    void theManualNamesEveryFunction() throws IOException {
        List<String> words = List.of(Files.readString(Path.of("../docs/sql.md")).split("\\W+", -1));
        assertThat(words).containsAll(FunctionRegistry.names());
    }
}
