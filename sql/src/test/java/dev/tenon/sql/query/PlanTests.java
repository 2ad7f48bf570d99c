package dev.tenon.sql.query;

import static dev.tenon.sql.query.Shop.plan;
import static dev.tenon.sql.query.Shop.planRetained;
import static dev.tenon.sql.query.Shop.within;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.Exchange;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.plan.TimeBound;
import dev.tenon.core.value.Type;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlanTests {
    private static final long SECOND = 1_000_000;
    private static final String PAID = " payments p ON " + within("p", "o", 0, 30);

    private static Join last(Plan plan) {
        List<Join> joins = plan.all(Join.class);
        return joins.get(joins.size() - 1);
    }

    private static List<String> names(String sql) {
        return planRetained(sql).select().stream()
                .map(field -> field.name() + "=" + field.expr().sql())
                .toList();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            p.ts > o.ts AND p.ts < o.ts + INTERVAL '1' SECOND | 1 | 999999
            o.ts BETWEEN p.ts - INTERVAL 1 MINUTE 30 SECONDS AND p.ts + INTERVAL '2 seconds' | -2000000 | 90000000
            p.ts == o.ts + INTERVAL 500 MILLISECONDS | 500000 | 500000
            p.ts - o.ts BETWEEN INTERVAL -1 SECOND AND 2 * INTERVAL '1' SECOND | -1000000 | 2000000
            ABS(o.ts - p.ts) < INTERVAL 1 SECOND | -999999 | 999999
            NOT p.ts < o.ts AND p.ts <= TIMESTAMPADD(SECOND, 3, o.ts) | 0 | 3000000
            p.ts >= o.ts AND p.ts <= o.ts + INTERVAL 9 SECONDS AND INTERVAL 1 SECOND + o.ts >= p.ts | 0 | 1000000
            p.ts BETWEEN o.ts AND o.ts + INTERVAL '0 00:01:01.5' DAY(3) TO SECOND | 0 | 61500000
            """)
    void aBoundIsTheTightestInAnyArrangement(String bound, long low, long high) {
        Join join = last(plan("SELECT o.id FROM orders o JOIN payments p ON o.k = p.k AND " + bound));
        assertThat(join.form()).isEqualTo(new JoinForm.Interval(2, 1, new TimeBound(low, high)));
        assertThat(join.key()).hasSize(1);
        assertThat(join.condition()).isNull();
    }

    @Test
    void aBoundInMonthsIsWidenedAndStillTested() {
        Join join = last(
                plan(
                        "SELECT 1 FROM orders o JOIN payments p ON o.k = p.k AND p.ts BETWEEN o.ts AND o.ts + INTERVAL 1 MONTH"));
        assertThat(((JoinForm.Interval) join.form()).bound()).isEqualTo(new TimeBound(0, 31 * 86_400 * SECOND));
        assertThat(join.condition().sql()).isEqualTo("p.ts <= o.ts + INTERVAL '1' MONTH");
    }

    @Test
    void eachPartOfAnOnGoesToItsPlaceAndOnlyWhatIsNeededIsKept() {
        Plan plan = plan(
                "SELECT o.id FROM orders o LEFT JOIN" + PAID + " AND o.amount > 1 AND p.id <> 'x' AND p.due > o.ts");
        Join join = last(plan);
        assertThat(plan.all(Scan.class))
                .extracting(Scan::projection)
                .containsExactly(List.of(0, 1, 2, 3), List.of(0, 1, 3, 4));
        assertThat(join.left().canMatch().sql()).isEqualTo("o.amount > 1");
        assertThat(join.right().canMatch().sql()).isEqualTo("p.id <> 'x'");
        assertThat(join.condition().signature()).isEqualTo("$1.due > $0.ts");
        assertThat(join.left().storedColumns()).containsExactly(0, 1, 3);
        assertThat(join.right().storedColumns()).containsExactly(1, 2, 3);
    }

    @Test
    void aWindowOrEqualTimesAloneServeAsTheKey() {
        Join window = last(
                plan(
                        "SELECT 1 FROM orders o JOIN payments p ON window(o.ts, '1 minute') = TUMBLE(p.ts, INTERVAL 60 SECONDS)"));
        assertThat(window.form()).isEqualTo(new JoinForm.Window(0, 0, 60 * SECOND));
        assertThat(window.key()).hasSize(1);
        assertThat(last(plan("SELECT 1 FROM orders o JOIN payments p ON p.ts = o.ts"))
                        .key())
                .hasSize(1);
    }

    @Test
    void lagsAddAlongAChain() {
        String first = "SELECT 1 FROM orders o LEFT JOIN payments p ON " + within("p", "o", -2, 30)
                + " LEFT JOIN shipments s ON ";
        assertThat(last(plan(first + within("s", "o", 0, 5))).lagMicros(Side.LEFT))
                .isEqualTo(30 * SECOND);
        String chain = first + within("s", "p", 1, 5) + " JOIN customers FOR SYSTEM_TIME AS OF %s.ts c ON c.k = o.k";
        assertThat(Stream.of("o", "p", "s")
                        .map(alias -> last(plan(chain.formatted(alias))).lagMicros(Side.LEFT)))
                .containsExactly(35 * SECOND, 5 * SECOND, SECOND);
    }

    @Test
    void aBoundByTwoEarlierTimesIsClosedThroughTheEarlierJoin() {
        Join join = last(plan("SELECT 1 FROM orders o JOIN" + PAID
                + " JOIN shipments s ON s.k = o.k AND s.ts >= o.ts AND s.ts <= p.ts + INTERVAL 5 SECONDS"));
        assertThat(join.form()).isEqualTo(new JoinForm.Interval(1, 1, new TimeBound(0, 35 * SECOND)));
        assertThat(join.lagMicros(Side.LEFT)).isEqualTo(30 * SECOND);
        assertThat(join.condition().sql()).isEqualTo("s.ts <= p.ts + INTERVAL '5' SECOND");
    }

    @Test
    void afterARetentionJoinBoundsAreOnlyConditions() {
        Plan plan = planRetained("SELECT 1 FROM orders o JOIN clicks c USING (k) JOIN" + PAID);
        assertThat(plan.all(Join.class)).extracting(Join::form).containsOnly(new JoinForm.Retention(9 * SECOND));
        assertThat(last(plan).condition().sql()).startsWith("p.ts >= o.ts");
    }

    @ParameterizedTest(name = "{0} WHERE {1}")
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            LEFT | p.amount > 1 | INNER
            LEFT | p.id IS NOT NULL | INNER
            LEFT OUTER | p.id IS NULL | LEFT
            LEFT | COALESCE(p.k, 1) = 1 | LEFT
            LEFT | p.k > 1 OR o.k > 1 | LEFT
            LEFT | o.k IN (p.k, 1) | LEFT
            FULL | UPPER(o.id) LIKE 'A%' | LEFT
            FULL | p.k = 1 OR p.k = 2 | RIGHT
            ANTI | o.k > 1 | ANTI
            SEMI | o.k > 1 | SEMI
            """)
    void anOuterJoinNarrowsWhereItsNullsWouldBeDropped(String written, String where, JoinType planned) {
        assertThat(last(plan("SELECT 1 FROM orders o " + written + " JOIN" + PAID + " WHERE " + where))
                        .type())
                .isEqualTo(planned);
    }

    @Test
    void aCommaJoinTakesItsConditionFromTheWhere() {
        Plan plan = plan("select /* all */ o.id -- one\nfrom ORDERS o, `payments` \"p\" where o.k > 1 and "
                + within("p", "o", 0, 1) + ";");
        assertThat(last(plan).form()).isInstanceOf(JoinForm.Interval.class);
        assertThat(plan.all(Scan.class).get(0).filter().sql()).isEqualTo("o.k > 1");
        assertThat(plan.where()).isNull();
    }

    @Test
    void nothingIsPushedIntoATable() {
        Plan plan = plan(
                "SELECT 1 FROM orders o JOIN customers c FOR SYSTEM_TIME AS OF o.ts ON c.k = o.k AND c.name > 'a' WHERE c.tier = 'gold'");
        assertThat(plan.all(Scan.class).get(1).filter()).isNull();
        assertThat(last(plan).right().canMatch()).isNull();
        assertThat(last(plan).condition().sql()).isEqualTo("c.name > 'a' AND c.tier = 'gold'");
    }

    @Test
    void aTableKeyHasTheKeysOrderAndTypes() {
        Join join = last(
                plan(
                        "SELECT 1 FROM orders o JOIN prices FOR SYSTEM_TIME AS OF PROCTIME() c ON c.k = o.amount AND c.tier = 'a'"));
        assertThat(((JoinForm.Lookup) join.form()).tableKey())
                .extracting(Expr::sql)
                .containsExactly("'a'", "TRY_CAST(o.amount AS LONG)");
        assertThat(join.key()).extracting(part -> part.right().type()).containsExactly(Type.DECIMAL);
        assertThat(last(plan("SELECT 1 FROM orders o JOIN prices c ON c.k = o.k AND c.tier = o.k"))
                        .form())
                .isEqualTo(new JoinForm.Lookup(null));
    }

    @Test
    void aTableWrittenFirstRunsSecondAndKeepsItsPlaceInTheResult() {
        Plan plan = plan("SELECT * FROM customers c RIGHT JOIN orders o ON c.k = o.k");
        assertThat(plan.all(Scan.class)).extracting(Scan::alias).containsExactly("o", "c");
        assertThat(last(plan).type()).isEqualTo(JoinType.LEFT);
        assertThat(plan.select()).extracting(Plan.Selected::name).startsWith("k", "tier", "name", "id", "o_k");
    }

    @Test
    void anExpressionWithoutANameIsNamedByItsText() {
        assertThat(planRetained("SELECT 9/3, lower( 'A  B' ), k /* next */\n + 2 * 3 FROM orders")
                        .select())
                .extracting(Plan.Selected::name)
                .containsExactly("9/3", "lower( 'A  B' )", "k + 2 * 3");
    }

    @Test
    void noFieldIsLostToAnotherOfItsName() {
        assertThat(names("SELECT o.id, p.id, p.id, o.k + 1, p.ts, 1 AS ts FROM orders o JOIN" + PAID))
                .containsExactly("id=o.id", "p_id=p.id", "p_id_2=p.id", "o.k + 1=o.k + 1", "p_ts=p.ts", "ts=1");
    }

    @Test
    void usingMergesItsColumns() {
        assertThat(names("SELECT * FROM orders o FULL JOIN payments p USING (k, ts)"))
                .startsWith("k=COALESCE(o.k, p.k)", "ts=COALESCE(o.ts, p.ts)", "id=o.id")
                .hasSize(8);
        assertThat(names("SELECT k, o.k AS own FROM orders o RIGHT JOIN payments p USING (k)"))
                .containsExactly("k=p.k", "own=o.k");
        assertThat(names("SELECT * FROM orders o SEMI JOIN payments p USING (k)"))
                .hasSize(5);
    }

    @ParameterizedTest(name = "{0} {1}")
    @CsvSource(delimiter = '|', textBlock = """
            INNER | customers c ON c.k = o.k                                | o.k, p.k
            LEFT  | customers c ON c.k = o.k                                | o.k, p.k, o.k
            INNER | customers c ON c.k <=> o.k                              | o.k, p.k, o.k
            INNER | customers c ON c.k = o.k + 1                            | o.k, p.k, o.k + 1
            LEFT  | customers c ON c.name = o.id                            | o.k, p.k
            LEFT  | customers c ON c.k = o.k JOIN customers d ON d.name = o.id | o.k, p.k
            """)
    void anExchangeStandsOnlyWhereThePartitioningChanges(String type, String rest, String keys) {
        assertThat(plan("SELECT 1 FROM orders o " + type + " JOIN" + PAID + " JOIN " + rest)
                        .all(Exchange.class))
                .flatExtracting(exchange -> exchange.target().keys())
                .extracting(Expr::sql)
                .containsExactly(keys.split(", "));
    }

    @Test
    void eachNodeHasOnlyItsOwnColumnsAndATableJoinIsFinal() {
        Plan plan = plan("SELECT c.name FROM orders o SEMI JOIN" + PAID + " JOIN customers c ON c.k = o.k");
        Scan customers = last(plan).scan(Side.RIGHT);
        assertThat(customers.columns()).extracting(Slot::sql).containsExactly("c.k", "c.name");
        assertThat(customers.uniqueKey()).containsExactly(0);
        assertThat(customers.isUpdating()).isTrue();
        assertThat(last(plan).columns()).extracting(Slot::sql).containsExactly("o.k", "o.ts", "c.k", "c.name");
        assertThat(plan.result().uniqueKey()).isEmpty();
        assertThat(plan.result().isUpdating()).isFalse();
    }

    @Test
    void aQueryNeedsNoJoin() {
        Plan plan = plan("SELECT c.* FROM clicks c WHERE k = 1");
        assertThat(plan.all(Join.class)).isEmpty();
        assertThat(plan.result().input().columns()).hasSize(5);
        assertThat(plan.all(Scan.class).get(0).filter().sql()).isEqualTo("c.k = 1");
    }
}
