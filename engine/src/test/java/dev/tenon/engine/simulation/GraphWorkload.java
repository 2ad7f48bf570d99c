package dev.tenon.engine.simulation;

import static dev.tenon.state.ManualClock.SECOND;

import dev.tenon.state.ManualClock;
import java.sql.SQLException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;

/** A nested query of any operators, with DuckDB as its batch engine. */
record GraphWorkload(Sql query, List<Column> columns, Set<String> feeds, Traffic traffic, DuckDb duckDb)
        implements Workload {
    private static final int MOST_ROWS = 600;
    private static final long HOUR = 3600 * SECOND;
    private static final List<String> ZONES = List.of("Europe/Paris", "America/New_York", "Asia/Kolkata");

    static GraphWorkload draw(Dice dice, DuckDb duckDb) {
        ZoneId zone = dice.percent(15) ? ZoneId.of(dice.pick(ZONES)) : null;
        boolean large = dice.percent(4);
        Traffic traffic = new Traffic(
                dice.oneOf(1, 2, 3, 6),
                large ? 80 : 5,
                large ? 150 : 36,
                zone == null ? ManualClock.START - HOUR : beforeAChange(zone, dice),
                dice.oneOf(20, 40, 80),
                zone == null ? SECOND : HOUR,
                dice.percent(30));
        Draft draft = new Draft(dice, traffic, zone);
        Relation result = new QueryGenerator(draft).relation(dice.oneOf(1, 2, 2, 3, 3, 4, 5));
        return draft.mostRows > MOST_ROWS
                ? draw(dice, duckDb)
                : new GraphWorkload(draft.finish(result), result.columns(), draft.feeds, traffic, duckDb);
    }

    /** Returns a time some hours before the zone's clocks go forward or back, if they ever do. */
    private static long beforeAChange(ZoneId zone, Dice dice) {
        Instant from = Instant.parse(dice.percent(50) ? "2021-01-01T00:00:00Z" : "2021-07-01T00:00:00Z");
        var change = zone.getRules().nextTransition(from);
        return (change == null ? from.plusSeconds(1800) : change.getInstant()).getEpochSecond() * SECOND
                - dice.between(5, 15) * HOUR;
    }

    @Override
    public String yaml() {
        return query.tenon();
    }

    @Override
    public boolean judgesEverySource() {
        // These steps put their source in the watermark.
        return feeds.size() == 1 && query.tenon().matches("(?s).*(GROUP BY|ASOF).*");
    }

    @Override
    public long expiryMicros() {
        return 11 * 24 * HOUR;
    }

    @Override
    public List<String> batchResults(Map<String, List<Object[]>> rows) throws SQLException {
        return duckDb.results(query.duck(), rows);
    }

    @Override
    public OptionalLong lastInTime(long time) {
        return OptionalLong.empty();
    }

    @Override
    public OptionalLong heldUntil(String result, Map<String, Object[]> rowsById) {
        return OptionalLong.empty();
    }

    @Override
    public boolean isDue(String result, long watermark, Map<String, Object[]> rowsById) {
        String[] values = result.split(",", -1);
        return IntStream.range(0, values.length)
                .filter(i -> columns.get(i).kind() == Column.Kind.TIME)
                .anyMatch(
                        i -> Long.parseLong(values[i]) + columns.get(i).waitUnits() * traffic.unitMicros() < watermark);
    }
}
