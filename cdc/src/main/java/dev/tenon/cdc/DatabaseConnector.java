package dev.tenon.cdc;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Setting;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.engine.connector.Check;
import dev.tenon.engine.connector.ExternalResource;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.Sample;
import dev.tenon.engine.connector.SourceConnector;
import dev.tenon.engine.connector.SourceReader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The CDC source, configured as {@code postgres: {url, table, options}} or likewise as {@code mysql}. */
public final class DatabaseConnector implements SourceConnector<DatabaseTable> {
    private final DatabaseSettings syntax;

    private DatabaseConnector(DatabaseSettings syntax) {
        this.syntax = syntax;
    }

    public static DatabaseConnector postgres() {
        return new DatabaseConnector(new DatabaseSettings(true, "postgresql://user:password@host:5432/db"));
    }

    public static DatabaseConnector mysql() {
        return new DatabaseConnector(new DatabaseSettings(false, "mysql://user:password@host:3306/db"));
    }

    @Override
    public SourceKind kind() {
        return SourceKind.DATABASE;
    }

    @Override
    public From parseFrom(Setting settings) {
        return syntax.from(settings);
    }

    @Override
    public Optional<String> standIn(String key, String variable) {
        String url = (syntax.isPostgres() ? "postgresql" : "mysql") + "://user@host.invalid/db";
        return Optional.ofNullable(Map.of("url", url, "table", variable).get(key));
    }

    @Override
    public List<SourceReader> readers(Map<Feed, DatabaseTable> feeds, ReaderSetup setup) {
        return captures(setup.pipeline(), feeds)
                .map(capture -> Databases.load().reader(capture, setup))
                .toList();
    }

    @Override
    public List<Check> checks(Map<Feed, DatabaseTable> feeds, Check.Context context) {
        return captures(context.pipeline(), feeds)
                .map(capture -> new Check(
                        capture.feeds().stream().map(Feed::name).collect(Collectors.joining(", ")) + ": "
                                + capture.address(),
                        () -> Databases.load()
                                .problems(capture, () -> context.checkpoints().apply(capture.name()))))
                .toList();
    }

    @Override
    public List<ExternalResource> resources(Pipeline pipeline, Map<Feed, DatabaseTable> feeds) {
        return captures(pipeline, feeds).map(ExternalResource.class::cast).toList();
    }

    @Override
    public Optional<Sample> sample(String address) {
        return Optional.of(address).filter(DatabaseUrl::isOne).map(SampleTable::of);
    }

    private static Stream<Capture> captures(Pipeline pipeline, Map<Feed, DatabaseTable> feeds) {
        return Capture.of(pipeline.name(), List.copyOf(feeds.keySet())).stream();
    }
}
