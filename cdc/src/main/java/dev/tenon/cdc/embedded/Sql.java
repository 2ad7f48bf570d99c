package dev.tenon.cdc.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.cdc.DatabaseError;
import dev.tenon.join.spec.DatabaseAddress;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A connection of Tenon's own. Every failure is a {@link DatabaseError}. */
final class Sql implements AutoCloseable {
    private static final int CONNECT_SECONDS = 10;
    private static final int ANSWER_SECONDS = 60;
    /** The classes of SQLSTATE for a refused login, an unknown database and a missing privilege. */
    private static final Pattern LASTING = Pattern.compile("(28|3D|42|25|0A).*|08004");

    private final DatabaseAddress address;
    private final Connection connection;

    private Sql(DatabaseAddress address, Connection connection) {
        this.address = address;
        this.connection = connection;
    }

    static Sql connect(DatabaseAddress address, Map<String, String> options) {
        Properties properties = new Properties();
        int unit = address.isPostgres() ? 1 : 1000;
        properties.put("connectTimeout", String.valueOf(CONNECT_SECONDS * unit));
        properties.put("socketTimeout", String.valueOf(ANSWER_SECONDS * unit));
        if (address.isPostgres()) {
            properties.put("loginTimeout", String.valueOf(CONNECT_SECONDS));
            properties.put("ApplicationName", "tenon");
        } else {
            properties.put("allowLoadLocalInfile", "false");
            properties.put("allowLocalInfile", "false");
        }
        properties.putAll(driverSettings(address, options));
        String url = "jdbc:%s://%s:%d/%s"
                .formatted(
                        address.product().scheme(),
                        address.host(),
                        address.port(),
                        URLEncoder.encode(address.database(), UTF_8).replace("+", "%20"));
        Logs.quiet();
        try {
            return new Sql(address, requireNonNull(driver(address).connect(url, properties)));
        } catch (SQLException refused) {
            String message = "cannot connect to %s: %s\n  %s"
                    .formatted(
                            address,
                            words(refused, address),
                            isLasting(refused)
                                    ? "check the user, the password and the database in its url"
                                    : "check the host and port in its url, and that the server is up");
            throw isLasting(refused) ? DatabaseError.lasting(message) : DatabaseError.passing(message);
        }
    }

    /** The login, the URL's parameters, and those of Debezium's options that are for its driver. */
    static Map<String, String> driverSettings(DatabaseAddress address, Map<String, String> options) {
        Map<String, String> settings = new HashMap<>(address.parameters());
        settings.put("user", address.user().isEmpty() ? System.getProperty("user.name") : address.user());
        settings.put("password", address.password());
        options.forEach((name, value) -> {
            if (name.startsWith("database.") || name.startsWith("driver.")) {
                settings.put(name.substring(name.indexOf('.') + 1), value);
            }
        });
        for (String spelling : address.isPostgres() ? List.<String>of() : List.of("ssl-mode", "ssl.mode", "sslmode")) {
            String mode = settings.remove(spelling);
            if (mode != null) {
                settings.put("sslMode", mode);
            }
        }
        return settings;
    }

    /** Each driver's package is named for its scheme. Only the one that is needed is made. */
    private static Driver driver(DatabaseAddress address) {
        return ServiceLoader.load(Driver.class, Sql.class.getClassLoader()).stream()
                .filter(driver ->
                        driver.type().getName().contains("." + address.product().scheme() + "."))
                .findFirst()
                .orElseThrow()
                .get();
    }

    DatabaseAddress address() {
        return address;
    }

    /** Runs a statement that has no parameters, so that a question mark in a name is only that. */
    void run(String statement) {
        try (Statement plain = connection.createStatement()) {
            plain.setEscapeProcessing(false);
            plain.execute(statement);
        } catch (SQLException failure) {
            throw error(failure);
        }
    }

    /** Whether MySQL refuses a statement for lack of a privilege. The statement is only prepared. */
    boolean isDenied(String statement) {
        rows("SET @tenon_probe = ?", statement);
        try (Statement plain = connection.createStatement()) {
            plain.execute("PREPARE tenon_probe FROM @tenon_probe");
            return false;
        } catch (SQLException failure) {
            if (!isLasting(failure)) {
                throw error(failure);
            }
            return !"42S02".equals(failure.getSQLState());
        }
    }

    /** Every value as text, and NULL as none. */
    List<List<String>> rows(String query, String... parameters) {
        return rowsWithNulls(query, parameters).stream()
                .map(row -> row.stream()
                        .map(value -> Objects.requireNonNullElse(value, ""))
                        .toList())
                .toList();
    }

    List<List<@Nullable String>> rowsWithNulls(String query, String... parameters) {
        try (PreparedStatement statement = connection.prepareStatement(query)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setString(i + 1, parameters[i]);
            }
            List<List<@Nullable String>> rows = new ArrayList<>();
            ResultSet result = statement.execute() ? statement.getResultSet() : null;
            while (result != null && result.next()) {
                List<@Nullable String> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getString(i));
                }
                rows.add(row);
            }
            return rows;
        } catch (SQLException failure) {
            throw error(failure);
        }
    }

    /** The first value of each row. */
    List<String> column(String query, String... parameters) {
        return rows(query, parameters).stream().map(row -> row.get(0)).toList();
    }

    /** The first value, or none if there is no row. */
    String value(String query, String... parameters) {
        return column(query, parameters).stream().findFirst().orElse("");
    }

    /** For PostgreSQL. */
    boolean isTrue(String query, String... parameters) {
        return value(query, parameters).equals("t");
    }

    private DatabaseError error(SQLException failure) {
        String message = address + ": " + words(failure, address);
        return isLasting(failure) ? DatabaseError.lasting(message) : DatabaseError.passing(message);
    }

    private static boolean isLasting(SQLException failure) {
        return LASTING.matcher(String.valueOf(failure.getSQLState())).matches();
    }

    private static String words(SQLException failure, DatabaseAddress address) {
        return Logs.masked(
                String.valueOf(failure.getMessage()).lines().findFirst().orElse(""), List.of(address.password()));
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException alreadyBroken) {
            // The server ends a broken connection's session by itself.
        }
    }
}
