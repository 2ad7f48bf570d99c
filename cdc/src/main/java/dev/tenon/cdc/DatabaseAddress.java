package dev.tenon.cdc;

import java.util.Locale;
import java.util.Map;

/**
 * Where a database is, and how to log in to it.
 *
 * @param parameters the rest of the URL's query, for the driver
 */
public record DatabaseAddress(
        Product product,
        String host,
        int port,
        String database,
        String user,
        String password,
        Map<String, String> parameters) {
    /** What the URL's scheme names. MySQL and MariaDB differ here only in their driver. */
    public enum Product {
        POSTGRESQL,
        MYSQL,
        MARIADB;

        public String scheme() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public boolean isPostgres() {
        return product == Product.POSTGRESQL;
    }

    public String quote(String name) {
        String mark = isPostgres() ? "\"" : "`";
        return mark + name.replace(mark, mark + mark) + mark;
    }

    /** Omits the login and the parameters, so the result is safe to show and to store. */
    @Override
    public String toString() {
        return product.scheme() + "://" + host + ":" + port + "/" + database;
    }
}
