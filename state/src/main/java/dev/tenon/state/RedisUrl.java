package dev.tenon.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a Redis URL says. No message quotes the URL, since any part of a mistyped one may be its password.
 *
 * @param hosts each as {@code host:port}: a server, nodes of a cluster, or sentinels
 * @param sentinel null unless the hosts are sentinels
 * @param tls null for plain connections
 *
 */
record RedisUrl(
        List<String> hosts,
        Login login,
        int database,
        @Nullable Sentinel sentinel,
        @Nullable Tls tls,
        Durability durability) {
    /** An empty user is the default one, and an empty password is none. */
    record Login(String user, String password) {
        @Override
        public String toString() {
            return user;
        }
    }

    record Sentinel(String masterName, Login login) {}

    /** PEM texts. Without {@code ca}, the JVM's authorities are trusted. */
    record Tls(
            @Nullable String ca,
            @Nullable String certificate,
            @Nullable String key) {
        @Override
        public String toString() {
            return "TLS";
        }
    }

    // java.net.URI takes neither a list of hosts nor an underscore in one.
    private static final Pattern URL = Pattern.compile(
            "redis(?<tls>s?)(?<sentinel>[+-]sentinel)?://(?:(?<user>[^:@/?#]*:)?(?<password>[^@/?#]*)@)?(?<hosts>[^@/?#]*)(?:/(?<path>[^@?#]*))?(?:\\?(?<query>[^#]*))?(?:#(?<fragment>[^@]*))?");
    private static final Pattern HOST = Pattern.compile("([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?");
    private static final List<String> PARAMETERS = List.of(
            "min-replicas",
            "ephemeral",
            "ca",
            "cert",
            "key",
            "sentinel-user",
            "sentinel-password",
            "user",
            "password",
            "db");
    private static final int LAST_PORT = 65_535;

    /** Parses a Redis URL, or throws {@link IllegalArgumentException} with the cause and the fix. */
    static RedisUrl parse(String text) {
        Matcher url = URL.matcher(text.strip());
        if (!url.matches()) {
            throw malformed(
                    text.matches("(?s)rediss?([+-]sentinel)?://.*")
                            ? "is malformed"
                            : "does not start with redis://, rediss:// or redis+sentinel://");
        }
        boolean hasSentinels = url.group("sentinel") != null;
        List<String> hosts = Arrays.stream(url.group("hosts").split(",", -1))
                .map(host -> address(host, hasSentinels ? 26379 : 6379))
                .toList();
        Map<String, String> parameters = parameters(part(url, "query"));
        String database = part(url, "path");
        Sentinel sentinel = null;
        if (hasSentinels) {
            // Lettuce writes /DATABASE#NAME, and most other clients /NAME/DATABASE.
            String[] path = url.group("fragment") == null
                    ? (database + "/").split("/", -1)
                    : new String[] {part(url, "fragment"), database};
            if (path[0].isEmpty()) {
                throw new IllegalArgumentException(
                        "the Redis URL names sentinels but no master; write it as redis+sentinel://host1:26379,host2:26379/mymaster");
            }
            database = path[1];
            String user = parameters.getOrDefault("sentinel-user", "");
            sentinel = new Sentinel(decode(path[0]), new Login(user, parameters.getOrDefault("sentinel-password", "")));
        }
        String user = parameters.getOrDefault("user", decode(part(url, "user").replace(":", "")));
        Login login = new Login(user, parameters.getOrDefault("password", decode(part(url, "password"))));
        int number = number("database", parameters.getOrDefault("db", database));
        Tls tls = tls(!url.group("tls").isEmpty(), parameters);
        return new RedisUrl(hosts, login, number, sentinel, tls, durability(parameters));
    }

    RedisUrl with(Durability asked) {
        return new RedisUrl(hosts, login, database, sentinel, tls, durability.and(asked));
    }

    private static Durability durability(Map<String, String> parameters) {
        String replicas = parameters.getOrDefault("min-replicas", "");
        String ephemeral = parameters.getOrDefault("ephemeral", "false");
        if (!ephemeral.matches("true|false")) {
            throw new IllegalArgumentException("the Redis URL's ephemeral must be true or false");
        }
        return new Durability(
                replicas.isEmpty() ? OptionalInt.empty() : OptionalInt.of(number("min-replicas", replicas)),
                ephemeral.equals("true"));
    }

    private static String address(String text, int usualPort) {
        Matcher host = HOST.matcher(text);
        if (!host.matches()) {
            throw malformed("names no valid host");
        }
        int port = host.group(2) == null ? usualPort : Integer.parseInt(host.group(2));
        if (port > LAST_PORT) {
            throw malformed("has a port above " + LAST_PORT);
        }
        return host.group(1) + ":" + port;
    }

    private static Map<String, String> parameters(String query) {
        Map<String, String> parameters = new HashMap<>();
        for (String pair : query.isEmpty() ? List.<String>of() : List.of(query.split("&"))) {
            String[] parts = pair.split("=", 2);
            if (parts.length < 2 || !PARAMETERS.contains(parts[0])) {
                throw new IllegalArgumentException(
                        "the Redis URL has an unknown parameter; after the ?, write NAME=VALUE for any of "
                                + String.join(", ", PARAMETERS));
            }
            parameters.put(parts[0], decode(parts[1]));
        }
        return parameters;
    }

    private static @Nullable Tls tls(boolean isWanted, Map<String, String> parameters) {
        if (parameters.containsKey("cert") != parameters.containsKey("key")) {
            throw new IllegalArgumentException("the Redis URL has only one of cert and key; give both");
        }
        if (isWanted) {
            return new Tls(pem("ca", parameters), pem("cert", parameters), pem("key", parameters));
        }
        if (parameters.containsKey("ca") || parameters.containsKey("cert")) {
            throw new IllegalArgumentException(
                    "the Redis URL names a certificate but does not ask for TLS; start it with rediss, not redis");
        }
        return null;
    }

    private static @Nullable String pem(String parameter, Map<String, String> parameters) {
        String file = parameters.get(parameter);
        if (file == null) {
            return null;
        }
        String problem = "the Redis URL's " + parameter + ", " + file + ", ";
        try {
            String text = Files.readString(Path.of(file), ISO_8859_1);
            if (!text.contains(parameter.equals("key") ? "PRIVATE KEY-----" : "BEGIN CERTIFICATE-----")) {
                throw new IllegalArgumentException(problem
                        + "is not a %s in PEM form; name a file that is"
                                .formatted(parameter.equals("key") ? "private key" : "certificate"));
            }
            return text;
        } catch (IOException unreadable) {
            throw new IllegalArgumentException(problem + "cannot be read; check its path and permissions", unreadable);
        }
    }

    private static int number(String what, String text) {
        if (!text.matches("\\d{0,9}")) {
            throw malformed("has a " + what + " that is not a whole number");
        }
        return text.isEmpty() ? 0 : Integer.parseInt(text);
    }

    private static String part(Matcher url, String name) {
        return url.group(name) == null ? "" : url.group(name);
    }

    private static String decode(String text) {
        try {
            return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException strayPercent) {
            // The exception is not chained, because its message holds part of the password.
            throw malformed("is malformed");
        }
    }

    private static IllegalArgumentException malformed(String problem) {
        return new IllegalArgumentException(
                "the Redis URL " + problem
                        + "; write it as redis://host:6379 or rediss://user:password@host:6379/0, with special characters percent-encoded");
    }
}
