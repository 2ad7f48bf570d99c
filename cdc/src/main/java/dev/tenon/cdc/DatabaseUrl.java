package dev.tenon.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.cdc.DatabaseAddress.Product;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a database's URL, in its own form or in JDBC's. No message repeats any of it, since it may hold a password. */
public final class DatabaseUrl {
    // The user's part goes up to the last @, since a password that was not percent-encoded may hold anything.
    private static final String SERVER = "(?<host>\\[[\\p{XDigit}:.]+]|[\\w.-]+)(?::(?<port>\\d{1,5}))?"
            + "(?:/(?<database>[^?@]*))?(?:\\?(?<query>.*))?";
    private static final String SCHEME = "(?i)(?:jdbc:)?(?<scheme>postgres|postgresql|mysql|mariadb)://";
    private static final Pattern WITH_USER = Pattern.compile(SCHEME + "(?<login>.*)@" + SERVER);
    private static final Pattern WITHOUT_USER = Pattern.compile(SCHEME + SERVER);
    private static final int LAST_PORT = 65_535;

    private DatabaseUrl() {}

    public static boolean isOne(String text) {
        return Pattern.compile(SCHEME).matcher(text).lookingAt();
    }

    /** Parses a URL. The message of its {@link IllegalArgumentException} is worded to follow "the URL". */
    public static DatabaseAddress parse(String url) {
        Matcher parts = WITHOUT_USER.matcher(url.strip());
        String[] login = {""};
        // An @ can also be part of a parameter, as in JDBC's ?user=ann@example.
        if (!parts.matches() || !url.matches("[^@]*|[^?]*\\?(.*&)?\\w+=[^&]*@.*")) {
            parts = WITH_USER.matcher(url.strip());
            if (!parts.matches()) {
                throw new IllegalArgumentException("is not that of one PostgreSQL, MySQL or MariaDB server");
            }
            login = parts.group("login").split(":", 2);
        }
        Product product = switch (parts.group("scheme").toLowerCase(Locale.ROOT)) {
            case "mysql" -> Product.MYSQL;
            case "mariadb" -> Product.MARIADB;
            default -> Product.POSTGRESQL;
        };
        int usualPort = product == Product.POSTGRESQL ? 5432 : 3306;
        int port = parts.group("port") == null ? usualPort : Integer.parseInt(parts.group("port"));
        if (port < 1 || port > LAST_PORT) {
            throw new IllegalArgumentException("has a port outside 1 to " + LAST_PORT);
        }
        Map<String, String> parameters = parameters(Objects.requireNonNullElse(parts.group("query"), ""));
        String user = Objects.requireNonNullElse(parameters.remove("user"), decoded(login[0]));
        String password =
                Objects.requireNonNullElse(parameters.remove("password"), login.length > 1 ? decoded(login[1]) : "");
        String database = decoded(Objects.requireNonNullElse(parts.group("database"), ""));
        return new DatabaseAddress(
                product, parts.group("host"), port, database, user, password, Map.copyOf(parameters));
    }

    /** Parses {@code TABLE} or {@code SCHEMA.TABLE}, quoted or not, or throws {@link IllegalArgumentException}. */
    public static DatabaseTable table(DatabaseAddress address, String name) {
        String part = "(\"(?:[^\"]|\"\")+\"|`(?:[^`]|``)+`|[^.\"`]+)";
        Matcher parts = Pattern.compile("(?:" + part + "\\.)?" + part).matcher(name.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException("the table is not TABLE or SCHEMA.TABLE");
        }
        String usualSchema = address.isPostgres()
                ? address.parameters().getOrDefault("currentSchema", "public").split(",", 2)[0]
                : address.database();
        String schema = parts.group(1) == null ? usualSchema : unquoted(parts.group(1));
        if (schema.isEmpty() || (address.isPostgres() && address.database().isEmpty())) {
            throw new IllegalArgumentException("the URL names no database");
        }
        return new DatabaseTable(address, schema, unquoted(parts.group(2)), Map.of(), false, false);
    }

    private static String unquoted(String name) {
        String quote = name.substring(0, 1);
        return quote.equals("\"") || quote.equals("`")
                ? name.substring(1, name.length() - 1).replace(quote + quote, quote)
                : name;
    }

    private static Map<String, String> parameters(String query) {
        Map<String, String> parameters = new HashMap<>();
        for (String pair : query.split("&", -1)) {
            String[] parts = pair.split("=", 2);
            if (!parts[0].isEmpty()) {
                parameters.put(decoded(parts[0]), parts.length > 1 ? decoded(parts[1]) : "true");
            }
        }
        return parameters;
    }

    /** Percent-decodes text, leaving a plus sign and a percent sign that starts no escape as they are. */
    private static String decoded(String text) {
        return URLDecoder.decode(text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
    }
}
