package dev.tenon.tools.databases;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A column of the simulation's table.
 *
 * @param type as the pipeline declares it
 * @param literal gives a random value, in SQL; null for a generated column
 * @param reader gives its value in a row of {@code SELECT *}, as it should be in a result
 * @param reach what can follow it
 */
record SimulatedColumn(
        String name, String definition, String type, Function<Random, String> literal, Reader reader, Reach reach) {
    static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    private static final Reader TEXT = ResultSet::getString;
    private static final Reader NUMBER = (row, name) -> new BigDecimal(row.getString(name));
    private static final Reader TRUTH = ResultSet::getBoolean;
    private static final Reader DOCUMENT = (row, name) -> JSON.readTree(row.getString(name));
    private static final Reader BYTES = (row, name) -> Base64.getEncoder().encodeToString(row.getBytes(name));
    private static final Reader ARRAY = (row, name) ->
            JSON.readTree(JSON.writeValueAsString(row.getArray(name).getArray()));
    private static final Reader DAY = (row, name) -> row.getString(name).replace("infinity", "9999-12-31");
    private static final Reader MOMENT = (row, name) -> row.getString(name).equals("infinity")
            ? "9999-12-31T23:59:59.999999Z"
            : Instant.parse(row.getString(name).replace(' ', 'T').replaceFirst("(\\+00)?$", "Z"))
                    .toString();

    /** MariaDB's driver drops the leading zeros of a fraction from its text. */
    private static final Reader UTC_MOMENT = (row, name) ->
            row.getObject(name, LocalDateTime.class).toInstant(ZoneOffset.UTC).toString();

    interface Reader {
        Object read(ResultSet row, String name) throws SQLException, IOException;
    }

    /** Debezium's own events lack some of what Tenon reads from the database itself. */
    enum Reach {
        ALL,
        /** Events have it only under REPLICA IDENTITY FULL. */
        WHOLE_ROWS,
        DATABASE
    }

    static List<SimulatedColumn> ofPostgres() {
        return Stream.concat(
                        common().stream(),
                        Stream.of(
                                column("free", "numeric", "decimal", SimulatedColumn::decimal, NUMBER),
                                column("bio", "text", "string", SimulatedColumn::largeText, TEXT),
                                column("local", "timestamp", "timestamp", SimulatedColumn::moment, MOMENT),
                                column(
                                        "zoned",
                                        "timestamptz",
                                        "timestamp",
                                        orElse("'infinity'", SimulatedColumn::moment),
                                        MOMENT),
                                column(
                                        "uid",
                                        "uuid",
                                        "string",
                                        random -> "'" + new UUID(random.nextLong(), random.nextLong()) + "'",
                                        TEXT),
                                column("doc", "jsonb", "json", SimulatedColumn::document, DOCUMENT),
                                column("mood", "mood", "string", oneOf("'calm'", "'wild'"), TEXT),
                                column(
                                        "raw",
                                        "bytea",
                                        "string",
                                        random -> "convert_to(%s, 'UTF8')".formatted(largeText(random)),
                                        BYTES),
                                column(
                                        "tags",
                                        "text[]",
                                        "json",
                                        random -> "ARRAY[%s, NULL, %s]".formatted(text(random), largeText(random)),
                                        ARRAY),
                                column("counts", "int8[]", "json", random -> series(random, "%d"), ARRAY),
                                column("weights", "float8[]", "json", random -> series(random, "%d.5"), ARRAY)
                                        .within(Reach.WHOLE_ROWS),
                                column(
                                                "grid",
                                                "int[]",
                                                "json",
                                                random -> "ARRAY[[1, %d], [NULL, 4]]".formatted(random.nextInt()),
                                                ARRAY)
                                        .within(Reach.DATABASE),
                                column("till", "date", "date", orElse("'infinity'", SimulatedColumn::day), DAY)
                                        .within(Reach.DATABASE),
                                column(
                                                "made",
                                                "int GENERATED ALWAYS AS (length(bio) + length(name)) STORED",
                                                "long",
                                                null,
                                                NUMBER)
                                        .within(Reach.DATABASE)))
                .toList();
    }

    static List<SimulatedColumn> ofMySql() {
        return Stream.concat(
                        common().stream(),
                        Stream.of(
                                column(
                                        "huge",
                                        "bigint unsigned",
                                        "decimal",
                                        random -> Long.toUnsignedString(random.nextLong()),
                                        NUMBER),
                                column(
                                        "tiny",
                                        "tinyint unsigned",
                                        "long",
                                        random -> String.valueOf(random.nextInt(256)),
                                        NUMBER),
                                column("bio", "mediumtext", "string", SimulatedColumn::largeText, TEXT),
                                column(
                                        "latin",
                                        "varchar(9) CHARACTER SET latin1",
                                        "string",
                                        oneOf("'größe'", "'é'"),
                                        TEXT),
                                column("local", "datetime(6)", "timestamp", SimulatedColumn::moment, UTC_MOMENT),
                                column("zoned", "timestamp(3) NULL", "timestamp", SimulatedColumn::moment, UTC_MOMENT),
                                column(
                                        "span",
                                        "time",
                                        "string",
                                        oneOf("'10:15:30'", "'-100:00:01'", "'838:59:59'"),
                                        TEXT),
                                column("doc", "json", "json", SimulatedColumn::document, DOCUMENT),
                                column("mood", "enum('calm', 'wild')", "string", oneOf("'calm'", "'wild'"), TEXT),
                                column("tags", "set('a', 'b', 'c')", "string", oneOf("''", "'a'", "'b,c'"), TEXT),
                                column("raw", "mediumblob", "string", SimulatedColumn::largeText, BYTES),
                                column(
                                        "made",
                                        "int AS (char_length(bio) + char_length(name)) VIRTUAL",
                                        "long",
                                        null,
                                        NUMBER)))
                .toList();
    }

    private static List<SimulatedColumn> common() {
        return List.of(
                column("n", "int", "long", random -> String.valueOf(random.nextInt(1000) - 500), NUMBER),
                column("big", "bigint", "long", random -> String.valueOf(random.nextLong()), NUMBER),
                column("price", "decimal(22, 4)", "decimal", SimulatedColumn::decimal, NUMBER),
                column(
                        "ratio",
                        "double precision",
                        "double",
                        random -> String.valueOf(random.nextInt(8000) / 64.0),
                        NUMBER),
                column("ok", "boolean DEFAULT true", "boolean", oneOf("true", "false"), TRUTH),
                column("name", "varchar(40) DEFAULT 'unnamed'", "string", SimulatedColumn::text, TEXT),
                column("day", "date", "date", SimulatedColumn::day, DAY));
    }

    /** Null where the row has NULL, or the table lacks the column. */
    JsonNode expected(ResultSet row, Set<String> present) throws SQLException, IOException {
        return JSON.valueToTree(!present.contains(name) || row.getString(name) == null ? null : reader.read(row, name));
    }

    /** The column that schema changes add and drop. */
    static SimulatedColumn optional() {
        return column("extra", "int DEFAULT 7", "{type: long, optional: true}", null, NUMBER);
    }

    private static SimulatedColumn column(
            String name, String definition, String type, Function<Random, String> literal, Reader reader) {
        return new SimulatedColumn(name, definition, type, literal, reader, Reach.ALL);
    }

    private SimulatedColumn within(Reach narrower) {
        return new SimulatedColumn(name, definition, type, literal, reader, narrower);
    }

    private static Function<Random, String> oneOf(String... literals) {
        return random -> literals[random.nextInt(literals.length)];
    }

    private static Function<Random, String> orElse(String rare, Function<Random, String> usual) {
        return random -> random.nextInt(5) == 0 ? rare : usual.apply(random);
    }

    private static String text(Random random) {
        return oneOf("''", "'NULL'", "'it''s'", "'zü 語'", "'{\"a\", b}'", "' %d '".formatted(random.nextInt()))
                .apply(random);
    }

    /** Letters that do not compress, so that PostgreSQL keeps them apart from the row. */
    private static String largeText(Random random) {
        byte[] bytes = new byte[random.nextBoolean() ? 3 : 3000];
        random.nextBytes(bytes);
        return "'" + Base64.getEncoder().encodeToString(bytes) + "'";
    }

    private static String series(Random random, String form) {
        return random.ints(random.nextBoolean() ? 2 : 900)
                .mapToObj(form::formatted)
                .collect(Collectors.joining(",", "'{", "}'"));
    }

    private static String document(Random random) {
        return "'{\"a\": [%d, null, true], \"b\": \"%s\"}'"
                .formatted(random.nextInt(), largeText(random).replace("'", ""));
    }

    private static String decimal(Random random) {
        return BigDecimal.valueOf(random.nextLong(), 4).toPlainString();
    }

    private static String day(Random random) {
        return "'" + LocalDate.ofEpochDay(random.nextInt(60_000) - 30_000) + "'";
    }

    private static String moment(Random random) {
        Instant time = Instant.ofEpochSecond(1 + random.nextInt(2_000_000_000), random.nextInt(1_000_000) * 1000L);
        return "'" + time.toString().replace('T', ' ').replace("Z", "") + "'";
    }
}
