package dev.tenon.cdc;

import dev.tenon.join.spec.ConnectorSyntax;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Setting;
import dev.tenon.join.spec.SourceKind;
import java.util.Map;
import java.util.Optional;

/** {@code postgres: {url, table, options}}, and {@code mysql} likewise. */
public final class DatabaseConnector implements ConnectorSyntax.OfSource {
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
}
