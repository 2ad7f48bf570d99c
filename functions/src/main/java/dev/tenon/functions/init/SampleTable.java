package dev.tenon.functions.init;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.cdc.DatabaseTable;
import dev.tenon.cdc.DatabaseUrl;
import dev.tenon.cdc.Databases;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lane;
import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.state.Records;
import dev.tenon.formats.Decoders;
import dev.tenon.functions.cli.Failure;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.TableShape;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A database's table as a sample, named as {@code postgresql://user:password@host/db/TABLE}.
 *
 * @param isStream whether its inserts are the stream
 */
record SampleTable(DatabaseTable table, TableShape shape, List<String> rows, boolean isStream) implements Sample {
    private static final int SAMPLED_ROWS = 10_000;
    private static final Pattern PARTS = Pattern.compile("(.*://.*[^/]/[^/@?]+)/([^/@?]+)(\\?.*)?");

    /** @param mustBeStream a table is one anyway if it has no primary key */
    static SampleTable of(String url, boolean mustBeStream) {
        Matcher parts = PARTS.matcher(url);
        String example =
                "name a table as postgresql://user:password@host:5432/db/public.customers, or mysql://user:password@host:3306/db/customers";
        if (!parts.matches()) {
            throw Failure.wrongCall("a database's URL lacks the database or the table: " + example);
        }
        DatabaseTable table;
        try {
            table = DatabaseUrl.table(
                    DatabaseUrl.parse(parts.group(1) + Objects.requireNonNullElse(parts.group(3), "")),
                    parts.group(2),
                    Map.of());
        } catch (IllegalArgumentException wrong) {
            throw Failure.wrongCall("a database's URL cannot be read: " + example);
        }
        Databases databases = Databases.load();
        TableShape shape = databases.shape(table);
        return new SampleTable(
                table,
                shape,
                databases.sample(table, SAMPLED_ROWS),
                mustBeStream || shape.primaryKey().isEmpty());
    }

    @Override
    public String name() {
        return table.table();
    }

    /** The URL may hold a password, so the pipeline file reads it from the environment. */
    @Override
    public String from() {
        boolean isPlain = table.qualifiedName().matches("\\w+\\.\\w+");
        return "{%s: {url: \"${%s}\", table: %s}}"
                .formatted(
                        table.address().isPostgres() ? "postgres" : "mysql",
                        variable(),
                        Yaml.value(isPlain ? table.qualifiedName() : table.quotedName()));
    }

    /** What the user must set before the pipeline runs. */
    String advice() {
        return "set %s to the URL of %s, with its user and password".formatted(variable(), table.address());
    }

    private String variable() {
        return table.address()
                        .database()
                        .toUpperCase(Locale.ROOT)
                        .replaceAll("[^A-Z0-9]", "_")
                        .replaceFirst("^(?=\\d)", "_")
                + "_DB";
    }

    /** None for a stream. */
    List<String> key() {
        return isStream ? List.of() : shape.primaryKey();
    }

    @Override
    public void scan(Records records) {
        rows.forEach(row -> records.json(row.getBytes(UTF_8)));
    }

    @Override
    public void decode(Feed feed, Consumer<Input> inputs) {
        FeedDecoder decoder = Decoders.of(feed);
        Lane lane = new Lane(name(), true);
        for (int i = 0; i < rows.size(); i++) {
            inputs.accept(decoder.decode(new Origin.Offset(lane, i), rows.get(i).getBytes(UTF_8), attribute -> null));
        }
    }
}
