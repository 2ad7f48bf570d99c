package dev.tenon.sql.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.spec.Column;
import dev.tenon.core.value.Type;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Searches give Java's answers, and end on inputs on which Java's own would run for hours. */
class SearchTests {
    private static final List<Column> COLUMNS = List.of(Column.of("a", Type.STRING), Column.of("b", Type.STRING));
    private static final String FAILED = "a counted NULL";
    private static final long SEED = 5;

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            CONTAINS(a, b) => false
            INSTR(a || 'y', b) => 1000001
            LENGTH(REPLACE(a || 'y', b, '')) => 1000000
            LENGTH(SPLIT_PART(a || 'y', b, -2)) => 1000000
            LENGTH(SUBSTRING_INDEX(a, LEFT(b, 1000000), -5)) => 4
            LENGTH(BTRIM(a, REPLACE(b, 'x', 'z') || 'x')) => 0
            LENGTH(UPPER(REPLACE(b, 'x', 'ß'))) => 2000001
            LENGTH(INITCAP(REPEAT('İ', 100000))) => 200000
            a LIKE '%xxy%' => false
            LEFT(a, 50000) LIKE '%' || RIGHT(b, 20000) => a counted NULL
            a RLIKE REPEAT('x', 300000) => true
            REGEXP_REPLACE(LEFT(a, 1000), '(y?)', REPEAT('$1', 5000)) => a counted NULL
            REGEXP_REPLACE(a, '.+', REPLACE(b, 'x', '$0')) => a counted NULL
            """)
    void aSearchInMegabytesIsLinearOrRunsOutOfSteps(String sql, String expected) {
        assertThat(outcome(sql, "x".repeat(2_000_000), "x".repeat(1_000_000) + "y"))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"(|)", "(?:y?|z*)", "^?", "\\1?", "(?<!y)?", "(?x: y ? | \\pL * )", "(\\x79?|\\u0079?)"})
    void branchesThatReadNothingRunOutOfSteps(String branch) {
        assertThat(outcome("a RLIKE r'()" + branch.repeat(60) + "\\b'", "", "")).isEqualTo(FAILED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"()", "^", "\\1", "(?<!y)", "y{0}", "(?i)"})
    void repeatsOfNothingRunOutOfSteps(String nothing) {
        assertThat(outcome("a RLIKE r'()" + nothing + "{2000000000}'", "", "")).isEqualTo(FAILED);
    }

    @Test
    void aMeteredPatternMatchesAsJavasDoes() {
        List<String> pieces = List.of(
                "a", "b", "1", " ", "#", "\n", ".", "(", "(", ")", ")", "(?:", "(?=", "(?!", "(?<=", "(?<!", "(?>",
                "(?<n>", "(?i)", "(?x)", "(?-x:", "|", "|", "?", "*", "+", "{2}", "{0,1}", "[", "[^", "]", "&&", "^",
                "$", "\\b", "\\1", "\\k<n>", "\\Q", "\\E", "\\(", "\\\\", "\\pL", "\\x61", "\\0141", "\\u0061", "😀");
        Random random = new Random(SEED);
        int compared = 0;
        for (int i = 0; i < 6000; i++) {
            String regex = word(random, 9, pieces);
            String text = word(random, 8, List.of("a", "a", "b", "A", "1", " ", "(", "|", "]", "😀"));
            try {
                String expected = Pattern.compile(regex).matcher(text).replaceAll("<$0>");
                assertThat(outcome("REGEXP_REPLACE(a, " + Constant.of(regex).sql() + ", '<$0>')", text, ""))
                        .as("seed %d: %s in %s", SEED, regex, text)
                        .isEqualTo(expected);
                compared++;
            } catch (PatternSyntaxException e) {
                // Most random patterns are not valid.
            }
        }
        assertThat(compared).isGreaterThan(1500);
    }

    @Test
    void aLongTextIsFoundWhereJavaFindsIt() {
        Random random = new Random(SEED);
        List<String> runs = List.of("x".repeat(17), "x".repeat(17), "x".repeat(16) + "y");
        for (int i = 0; i < 500; i++) {
            String text = word(random, 12, runs);
            String sought = runs.get(0) + word(random, 4, runs);
            assertThat(outcome("INSTR(a, b) || REPLACE(a, b, '-')", text, sought))
                    .as("seed %d: %s in %s", SEED, sought, text)
                    .isEqualTo((text.indexOf(sought) + 1) + text.replace(sought, "-"));
        }
    }

    @Test
    void aLongTextChangesCaseAsAShortOneDoes() {
        Random random = new Random(SEED);
        for (int i = 0; i < 50; i++) {
            String text = word(random, 600, List.of("Σ", "Α", "ß", "İ", "𐐀", "𐐨", " ", " "));
            assertThat(outcome("UPPER(a) || LOWER(a)", text, ""))
                    .as("seed %d: %s", SEED, text)
                    .isEqualTo(text.toUpperCase(Locale.ROOT) + text.toLowerCase(Locale.ROOT));
        }
    }

    private static String outcome(String sql, String a, String b) {
        Expr expr = QueryPlanner.expression(sql, COLUMNS);
        Failures failures = new Failures();
        Object value = expr.evaluate(new Object[] {a, b}, failures);
        return value == null && failures.count() == 1 ? FAILED : String.valueOf(value);
    }

    private static String word(Random random, int bound, List<String> pieces) {
        return random.ints(random.nextInt(bound), 0, pieces.size())
                .mapToObj(pieces::get)
                .collect(Collectors.joining());
    }
}
