package dev.tenon.tools.databases;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.core.operator.Digests;
import dev.tenon.testkit.KafkaBroker;
import dev.tenon.testkit.MariaDbServer;
import dev.tenon.testkit.MySqlServer;
import dev.tenon.testkit.PostgresServer;
import dev.tenon.testkit.SqlServer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Drives a real database with random transactions, schema changes and restarts. One pipeline reads it itself, and one
 * reads Debezium's change events from Kafka; both must have what {@code SELECT *} gives.
 */
class DatabaseSimulationTest {
    private static final long FIRST = Long.getLong("tenon.firstSeed", 1);
    private static final long SEEDS = Long.getLong("tenon.databaseSeeds", 1);
    private static final int ROUNDS = Integer.getInteger("tenon.databaseRounds", 1);

    /** Each round has every one of these, in a random order. */
    private enum Event {
        TENON_RESTARTS,
        TENON_IS_DOWN,
        SNAPSHOT_IS_ASKED_FOR,
        DEBEZIUM_RESTARTS,
        DATABASE_CRASHES,
        TRUNCATE,
        OTHER_COLUMN_COMES_OR_GOES,
        TABLE_IS_REBUILT,
        OPTIONAL_COLUMN_COMES_OR_GOES,
        COLUMN_IS_RETYPED,
        TABLE_IS_SWAPPED
    }

    private static final List<Event> CHANGES_OF_TABLE =
            List.copyOf(EnumSet.range(Event.TRUNCATE, Event.TABLE_IS_SWAPPED));

    private Random random;
    private SimulatedTable table;
    private ChangeEvents debezium;
    private List<Follower> followers;

    static Stream<String> products() {
        return Stream.of(System.getProperty("tenon.databases", "postgres,mysql").split(",", -1));
    }

    @ParameterizedTest
    @MethodSource("products")
    void aTableEqualsItsOrigin(String product) {
        for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
            System.out.println(product + ", seed " + seed);
            List<Event> past = new ArrayList<>();
            try (SqlServer server = start(product, seed)) {
                simulate(server, seed, past);
            } catch (AssertionError | RuntimeException failure) {
                throw new AssertionError(
                        "repeat with -Dtenon.databases=%s -Dtenon.firstSeed=%d -Dtenon.databaseRounds=%d; after %s: %s"
                                .formatted(
                                        product,
                                        seed,
                                        ROUNDS,
                                        past.subList(Math.max(0, past.size() - 6), past.size()),
                                        failure),
                        failure);
            }
        }
    }

    private static SqlServer start(String product, long seed) {
        return switch (product) {
            case "postgres" -> PostgresServer.start();
            case "mariadb" -> MariaDbServer.start();
            default ->
                seed % 2 == 0 ? MySqlServer.start() : MySqlServer.start("gtid-mode=ON", "enforce-gtid-consistency");
        };
    }

    private void simulate(SqlServer server, long seed, List<Event> past) {
        random = new Random(Digests.combine(0, seed));
        table = new SimulatedTable(server, seed % 3 == 0, random);
        table.write().join();
        String topic = "t" + UUID.randomUUID().toString().substring(0, 8);
        List<SimulatedColumn> inEvents = table.columns().stream()
                .filter(column -> column.reach() == SimulatedColumn.Reach.ALL
                        || (column.reach() == SimulatedColumn.Reach.WHOLE_ROWS && table.logsWholeRows))
                .toList();
        String database = "{%s: {url: \"%s\", table: t}}"
                .formatted(table.isPostgres ? "postgres" : "mysql", server.url(table.database));
        String kafka = "{kafka: {bootstrap: \"%s\", topic: %s}}"
                .formatted(KafkaBroker.shared().bootstrap(), topic);
        try (ChangeEvents events = new ChangeEvents(table, topic, 1 + random.nextInt(3));
                Follower direct = new Follower(table.columns(), database, 1 + random.nextInt(2));
                Follower overKafka = new Follower(inEvents, kafka, 1 + random.nextInt(2))) {
            debezium = events;
            followers = List.of(direct, overKafka);
            whileWriting(() -> {
                debezium.start(false);
                followers.forEach(Follower::start);
            });
            compare();
            for (int round = 0; round < ROUNDS; round++) {
                List<Event> order = new ArrayList<>(List.of(Event.values()));
                Collections.shuffle(order, random);
                for (Event event : order) {
                    past.add(event);
                    play(event);
                    table.write().join();
                    if (random.nextInt(3) > 0) {
                        compare();
                    }
                }
            }
            compare();
        }
    }

    private void play(Event event) {
        switch (event) {
            case TENON_RESTARTS ->
                whileWriting(() -> followers.forEach(follower -> {
                    follower.close();
                    follower.start();
                }));
            case TENON_IS_DOWN -> {
                followers.forEach(Follower::close);
                table.write().join();
                play(CHANGES_OF_TABLE.get(random.nextInt(CHANGES_OF_TABLE.size())));
                table.write().join();
                followers.forEach(Follower::start);
            }
            case SNAPSHOT_IS_ASKED_FOR -> whileWriting(() -> followers.forEach(Follower::askForSnapshot));
            case DEBEZIUM_RESTARTS ->
                whileWriting(() -> {
                    debezium.stop();
                    debezium.start(false);
                });
            case DATABASE_CRASHES -> {
                table.server.restart();
                debezium.stop();
                debezium.start(false);
            }
            case TRUNCATE -> table.truncate();
            case OTHER_COLUMN_COMES_OR_GOES -> table.toggle("other");
            case TABLE_IS_REBUILT -> table.rebuild();
            case OPTIONAL_COLUMN_COMES_OR_GOES -> withoutEvents(() -> table.toggle("extra"));
            case COLUMN_IS_RETYPED -> withoutEvents(table::retype);
            case TABLE_IS_SWAPPED -> withoutEvents(table::swap);
        }
    }

    private void whileWriting(Runnable action) {
        CompletableFuture<Void> writers = table.write();
        action.run();
        writers.join();
    }

    /** No change event tells of this, so whoever runs Debezium has it take a snapshot. That needs a row to be seen. */
    private void withoutEvents(Runnable change) {
        debezium.stop();
        change.run();
        table.stamp();
        debezium.start(true);
        debezium.catchUp();
    }

    private void compare() {
        debezium.catchUp();
        for (Follower follower : followers) {
            String which = follower == followers.get(0) ? "read directly" : "over Kafka";
            Map<Long, JsonNode> expected = table.rows(follower.columns);
            Map<Long, JsonNode> rows = follower.rows();
            assertThat(rows.keySet())
                    .as("the ids %s, after %s", which, follower.log())
                    .isEqualTo(expected.keySet());
            expected.forEach((id, row) -> row.properties().forEach(value -> {
                JsonNode found = rows.get(id).get(value.getKey());
                assertThat(value.getValue().equals(DatabaseSimulationTest::compareValues, found))
                        .as(
                                "%s of the row %d %s is %.200s, not %.200s",
                                value.getKey(), id, which, found, value.getValue())
                        .isTrue();
            }));
        }
    }

    private static int compareValues(JsonNode one, JsonNode other) {
        return one.isNumber() && other.isNumber()
                ? one.decimalValue().compareTo(other.decimalValue())
                : one.equals(other) ? 0 : 1;
    }
}
