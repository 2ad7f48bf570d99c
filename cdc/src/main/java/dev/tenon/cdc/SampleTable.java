package dev.tenon.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.TableShape;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.connector.ConnectorError;
import dev.tenon.engine.connector.Sample;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.formats.Decoders;
import java.util.LinkedHashMap;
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
record SampleTable(DatabaseTable table, TableShape shape, List<String> rows, boolean isStream)
        implements Sample.OfTable {
    private static final int SAMPLED_ROWS = 10_000;
    private static final Pattern PARTS = Pattern.compile("(.*://.*[^/]/[^/@?]+)/([^/@?]+)(\\?.*)?");

    /** Samples the table at a URL. A table that has no primary key is taken as a stream. */
    static Sample of(String url) {
        Matcher parts = PARTS.matcher(url);
        String example =
                "name a table as postgresql://user:password@host:5432/db/public.customers, or mysql://user:password@host:3306/db/customers";
        if (!parts.matches()) {
            throw new ConnectorError.BadAddress("a database's URL lacks the database or the table: " + example);
        }
        DatabaseTable table;
        try {
            table = DatabaseUrl.table(
                    DatabaseUrl.parse(parts.group(1) + Objects.requireNonNullElse(parts.group(3), "")),
                    parts.group(2),
                    Map.of());
        } catch (IllegalArgumentException wrong) {
            throw new ConnectorError.BadAddress("a database's URL cannot be read: " + example);
        }
        Databases databases = Databases.load();
        TableShape shape = databases.shape(table);
        return new SampleTable(
                table,
                shape,
                databases.sample(table, SAMPLED_ROWS),
                shape.primaryKey().isEmpty());
    }

    @Override
    public OfTable asStream() {
        return new SampleTable(table, shape, rows, true);
    }

    @Override
    public String name() {
        return table.table();
    }

    /** The URL may hold a password, so the pipeline file reads it from the environment. */
    @Override
    public Map<String, ?> from() {
        Map<String, Object> settings = new LinkedHashMap<>();
        settings.put("url", new Variable(variable()));
        settings.put(
                "table", table.qualifiedName().matches("\\w+\\.\\w+") ? table.qualifiedName() : table.quotedName());
        return Map.of(table.connector(), settings);
    }

    @Override
    public String advice() {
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

    @Override
    public List<String> key() {
        return isStream ? List.of() : shape.primaryKey();
    }

    @Override
    public void scan(Records records) {
        rows.forEach(row -> records.json(row.getBytes(UTF_8)));
    }

    @Override
    public void decode(Feed feed, Consumer<Input> inputs) {
        FeedDecoder decoder = Decoders.of(feed);
        Split split = new Split(name(), true);
        for (int i = 0; i < rows.size(); i++) {
            inputs.accept(
                    decoder.decode(new Origin.Offset(split, i), rows.get(i).getBytes(UTF_8), attribute -> null));
        }
    }
}
