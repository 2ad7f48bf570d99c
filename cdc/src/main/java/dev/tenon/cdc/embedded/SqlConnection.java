package dev.tenon.cdc.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.cdc.DatabaseAddress;
import dev.tenon.cdc.DatabaseError;
import dev.tenon.state.Clock;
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
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tenon's own JDBC connection, as opposed to Debezium's. Every failure is a {@link DatabaseError}. */
final class SqlConnection implements AutoCloseable {
    private static final int CONNECT_SECONDS = 10;
    private static final int ANSWER_SECONDS = 60;
    private static final long AWAIT_STEP_MICROS = 2000;
    private static final int MYSQL_READ_ONLY = 1290;
    /** The classes of SQLSTATE for a refused login, an unknown database and a missing privilege. */
    private static final Pattern LASTING = Pattern.compile("(28|3D|42|25|0A).*|08004");

    private final DatabaseAddress address;
    private final Connection connection;

    private SqlConnection(DatabaseAddress address, Connection connection) {
        this.address = address;
        this.connection = connection;
    }

    /** Uses TLS wherever the server offers it, unless the URL says otherwise. */
    static SqlConnection connect(DatabaseAddress address, Map<String, String> options) {
        return connect(address, options, Map.of());
    }

    /** Connects with some driver settings that no option may override. */
    static SqlConnection connect(DatabaseAddress address, Map<String, String> options, Map<String, String> fixed) {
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
        properties.putAll(fixed);
        String url = "jdbc:%s://%s:%d/%s"
                .formatted(
                        address.product().scheme(),
                        address.host(),
                        address.port(),
                        URLEncoder.encode(address.database(), UTF_8).replace("+", "%20"));
        LibraryLogging.quiet();
        try {
            return new SqlConnection(address, open(address, url, properties));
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

    /** MariaDB's driver has no mode that prefers TLS, so it is tried with it and then without. */
    private static Connection open(DatabaseAddress address, String url, Properties properties) throws SQLException {
        Driver driver = driver(address);
        if (address.isPostgres()) {
            return requireNonNull(driver.connect(url, properties));
        }
        boolean isMariaDb = address.product() == DatabaseAddress.Product.MARIADB;
        TlsMode mode = TlsMode.of(address, properties);
        properties.put("sslMode", mode.word(isMariaDb));
        try {
            return requireNonNull(driver.connect(url, properties));
        } catch (SQLException refused) {
            if (!isMariaDb
                    || mode != TlsMode.PREFERRED
                    || !String.valueOf(refused.getMessage()).contains("ssl not enabled in the server")) {
                throw refused;
            }
            properties.put("sslMode", TlsMode.DISABLED.word(true));
            return requireNonNull(driver.connect(url, properties));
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
        return ServiceLoader.load(Driver.class, SqlConnection.class.getClassLoader()).stream()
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

    /** The rows of a query that has no parameters, so that a question mark in it is only that. */
    List<List<@Nullable String>> plainRows(String query) {
        try (Statement plain = connection.createStatement()) {
            plain.setEscapeProcessing(false);
            return textOf(plain.execute(query) ? plain.getResultSet() : null);
        } catch (SQLException failure) {
            throw error(failure);
        }
    }

    /**
     * Like {@link #plainRows}, for a statement that may take any time.
     *
     * @param checkWanted is called meanwhile; if it throws, the statement is cancelled and the connection closed
     */
    List<List<@Nullable String>> awaitRows(String query, Runnable checkWanted) {
        try (Statement plain = connection.createStatement()) {
            plain.setEscapeProcessing(false);
            connection.setNetworkTimeout(Runnable::run, 0);
            FutureTask<List<List<@Nullable String>>> rows =
                    new FutureTask<>(() -> textOf(plain.execute(query) ? plain.getResultSet() : null));
            Thread thread = new Thread(rows, "tenon-cdc-statement");
            thread.setDaemon(true);
            thread.start();
            try {
                while (!rows.isDone()) {
                    checkWanted.run();
                    Clock.SYSTEM.sleep(AWAIT_STEP_MICROS);
                }
            } catch (RuntimeException unwanted) {
                cancel(plain);
                throw unwanted;
            }
            connection.setNetworkTimeout(Runnable::run, ANSWER_SECONDS * 1000);
            return rows.get();
        } catch (SQLException failure) {
            throw error(failure);
        } catch (ExecutionException | InterruptedException failed) {
            throw failed.getCause() instanceof SQLException failure
                    ? error(failure)
                    : new IllegalStateException(failed);
        }
    }

    private void cancel(Statement statement) {
        try {
            statement.cancel();
        } catch (SQLException outOfReach) {
            // The server ends the statement when it notices that the connection has gone.
        }
        abort(connection);
    }

    /** Closes a connection at once, also while another thread uses it. */
    static void abort(Connection connection) {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException alreadyBroken) {
            // The server ends a broken connection's session by itself.
        }
    }

    /** Runs some statements in one transaction, which is rolled back if they throw. */
    void inTransaction(Runnable statements) {
        run("BEGIN");
        try {
            statements.run();
        } catch (RuntimeException failed) {
            if (isOpen()) {
                run("ROLLBACK");
            }
            throw failed;
        }
        run("COMMIT");
    }

    boolean isOpen() {
        try {
            return !connection.isClosed();
        } catch (SQLException broken) {
            return false;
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

    /** Runs a write that changes nothing. MySQL refuses it as read-only before it looks for the table. */
    boolean isRefusedAsReadOnly(String statement) {
        try (Statement plain = connection.createStatement()) {
            plain.execute(statement);
            return false;
        } catch (SQLException failure) {
            if (failure.getErrorCode() != MYSQL_READ_ONLY && !isLasting(failure)) {
                throw error(failure);
            }
            return failure.getErrorCode() == MYSQL_READ_ONLY;
        }
    }

    /** Runs a query, and returns every value as text, with an empty string for NULL. */
    List<List<String>> rows(String query, String... parameters) {
        return withoutNulls(rowsWithNulls(query, parameters));
    }

    static List<List<String>> withoutNulls(List<List<@Nullable String>> rows) {
        return rows.stream()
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
            return textOf(statement.execute() ? statement.getResultSet() : null);
        } catch (SQLException failure) {
            throw error(failure);
        }
    }

    private static List<List<@Nullable String>> textOf(@Nullable ResultSet result) throws SQLException {
        List<List<@Nullable String>> rows = new ArrayList<>();
        while (result != null && result.next()) {
            List<@Nullable String> row = new ArrayList<>();
            for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                row.add(result.getString(i));
            }
            rows.add(row);
        }
        return rows;
    }

    /** The first value of each row. */
    List<String> column(String query, String... parameters) {
        return rows(query, parameters).stream().map(row -> row.get(0)).toList();
    }

    /** Returns the first value, or an empty string if there is no row. */
    String value(String query, String... parameters) {
        return column(query, parameters).stream().findFirst().orElse("");
    }

    /** Whether a PostgreSQL query's first value is true. */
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
        return LibraryLogging.masked(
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
