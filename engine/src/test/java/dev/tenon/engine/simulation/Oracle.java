package dev.tenon.engine.simulation;

import static dev.tenon.state.ManualClock.SECOND;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Runs a query as a batch in H2, one join at a time. H2 has no full, semi or anti join, so those are spelt with EXISTS. */
final class Oracle implements AutoCloseable {
    private static final List<String> FEEDS = List.of("a", "b", "c", "t", "u");
    private static final List<String> COLUMNS = List.of("id", "k", "v", "ts");
    private static final int POSITIONS = 4;

    private final Connection database = DriverManager.getConnection("jdbc:h2:mem:");

    Oracle() throws SQLException {
        for (String feed : FEEDS) {
            execute("CREATE TABLE " + feed + " (id BIGINT, k BIGINT, v BIGINT, ts BIGINT, until BIGINT)");
        }
        for (int step = 0; step < POSITIONS; step++) {
            execute("CREATE TABLE step%d (%s)".formatted(step, columns(0, step, "r%d_%s BIGINT")));
        }
    }

    /**
     * Each result as its values, with commas between.
     *
     * @param rows for each feed: id, k, v, ts and, for a version of a table's row, the time at which it ended
     */
    List<String> results(Query query, Map<String, List<Object[]>> rows) throws SQLException {
        database.setAutoCommit(false);
        try {
            for (String feed : query.feeds()) {
                load(feed, rows.getOrDefault(feed, List.of()));
            }
            execute("INSERT INTO step0 SELECT id, k, v, ts FROM a");
            for (Query.Link link : query.links()) {
                join(link);
            }
            String select = query.visible().stream()
                    .map(at ->
                            "COALESCE('' || r%d.id, 'null') || ',' || COALESCE('' || r%d.v, 'null')".formatted(at, at))
                    .collect(Collectors.joining(" || ',' || "));
            return strings(flat(
                    "SELECT %s FROM step%d WHERE %s"
                            .formatted(select, query.links().size(), query.where()),
                    POSITIONS));
        } finally {
            database.rollback();
        }
    }

    @Override
    public void close() throws SQLException {
        database.close();
    }

    private void join(Query.Link link) throws SQLException {
        int at = link.position();
        String into = "INSERT INTO step" + at;
        String left = "step" + (at - 1);
        String right = link.feed() + " r" + at;
        String leftColumns = columns(0, at - 1, "r%d_%s");
        String rightColumns = columns(at, at, "r%d.%s");
        String on = flat(link.rest() + timeCondition(link), at);
        String type = link.type();
        if (!link.isFilter()) {
            execute("%s SELECT %s, %s FROM %s %s JOIN %s ON %s"
                    .formatted(into, leftColumns, rightColumns, left, type.equals("FULL") ? "LEFT" : type, right, on));
        } else {
            execute("%s (%s) SELECT * FROM %s WHERE %s EXISTS (SELECT 1 FROM %s WHERE %s)"
                    .formatted(into, leftColumns, left, type.equals("LEFT ANTI") ? "NOT" : "", right, on));
        }
        if (type.equals("FULL")) {
            execute("%s (%s) SELECT %s FROM %s WHERE NOT EXISTS (SELECT 1 FROM %s WHERE %s)"
                    .formatted(into, columns(at, at, "r%d_%s"), rightColumns, right, left, on));
        }
    }

    private static String timeCondition(Query.Link link) {
        String own = "r" + link.position();
        String time = "r" + link.anchor() + ".ts";
        return switch (link.shape()) {
            case INTERVAL ->
                " AND %s.ts - %s >%s %d AND %s.ts - %s <%s %d"
                        .formatted(
                                own,
                                time,
                                link.orEqual(),
                                link.low() * SECOND,
                                own,
                                time,
                                link.orEqual(),
                                link.high() * SECOND);
            case WINDOW -> " AND %s.ts / %d = %s / %d".formatted(own, link.high() * SECOND, time, link.high() * SECOND);
            case TEMPORAL -> " AND %s.ts <= %s AND %s < %s.until".formatted(own, time, time, own);
            case RETENTION, LOOKUP -> "";
        };
    }

    /** The relations before a position are columns of one table: r0.k is r0_k. */
    private static String flat(String sql, int position) {
        return sql.replaceAll("\\br([0-" + (position - 1) + "])\\.", "r$1_");
    }

    private static String columns(int first, int last, String pattern) {
        return IntStream.rangeClosed(first, last)
                .boxed()
                .flatMap(at -> COLUMNS.stream().map(column -> String.format(pattern, at, column)))
                .collect(Collectors.joining(", "));
    }

    private void load(String feed, List<Object[]> rows) throws SQLException {
        try (PreparedStatement insert = database.prepareStatement("INSERT INTO " + feed + " VALUES (?, ?, ?, ?, ?)")) {
            for (Object[] row : rows) {
                for (int i = 0; i < 5; i++) {
                    insert.setObject(i + 1, i < 4 || row.length == 5 ? row[i] : null);
                }
                insert.execute();
            }
        }
    }

    private List<String> strings(String sql) throws SQLException {
        List<String> all = new ArrayList<>();
        try (Statement statement = database.createStatement();
                ResultSet found = statement.executeQuery(sql)) {
            while (found.next()) {
                all.add(found.getString(1));
            }
        }
        return all;
    }

    private void execute(String sql) throws SQLException {
        try (Statement statement = database.createStatement()) {
            statement.execute(sql);
        }
    }
}
