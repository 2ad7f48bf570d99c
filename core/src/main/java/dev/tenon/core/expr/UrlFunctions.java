package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.STRING;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The functions on URLs. They only read text, and look nothing up. */
final class UrlFunctions {
    private UrlFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "PARSE_URL" -> parse(given);
            case "URL_ENCODE" -> given.unary(STRING, STRING, text -> encode((String) text));
            case "URL_DECODE" -> given.unary(STRING, STRING, text -> URLDecoder.decode((String) text, UTF_8));
            default -> null;
        };
    }

    private static Expr parse(Arguments given) {
        String name = given.literal(1, "'HOST'");
        Function<URI, @Nullable String> part = part(name);
        if (given.count() == 3 && !name.equals("QUERY")) {
            throw new ArgumentError("only the QUERY of a URL has keys", "leave out the third argument");
        }
        return given.variadic(List.of(STRING), STRING, v -> {
            String text = part.apply(URI.create((String) v[0]));
            return text == null || v.length == 2 ? text : valueOf((String) v[2], text);
        });
    }

    private static Function<URI, @Nullable String> part(String name) {
        return switch (name) {
            case "PROTOCOL" -> URI::getScheme;
            case "AUTHORITY" -> URI::getRawAuthority;
            case "USERINFO" -> URI::getRawUserInfo;
            case "HOST" -> URI::getHost;
            case "FILE" ->
                url -> url.getRawQuery() == null ? url.getRawPath() : url.getRawPath() + "?" + url.getRawQuery();
            case "PATH" -> URI::getRawPath;
            case "QUERY" -> URI::getRawQuery;
            case "REF" -> URI::getRawFragment;
            default ->
                throw new ArgumentError(
                        CallSyntax.quoted(name) + " is not a part of a URL",
                        "use one of PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY, REF, in upper case");
        };
    }

    private static @Nullable String valueOf(String key, String query) {
        // The & that is put in front makes up for the one in what is sought.
        int at = TextSearch.first("&" + query, "&" + key + "=", 0);
        if (at < 0) {
            return null;
        }
        int start = at + key.length() + 1;
        int end = query.indexOf('&', start);
        return query.substring(start, end < 0 ? query.length() : end);
    }

    private static String encode(String text) {
        long chars = 0;
        for (byte each : text.getBytes(UTF_8)) {
            chars += each > 0 && (Character.isLetterOrDigit(each) || " -_.*".indexOf(each) >= 0) ? 1 : 3;
        }
        Text.checkLength(chars);
        return URLEncoder.encode(text, UTF_8);
    }
}
