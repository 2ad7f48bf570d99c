package dev.tenon.connectors.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.Optional;

/** The address of a schema registry, which may hold a user and a password. */
public record SchemaRegistry(String url) {
    /** Returns the address without the user and the password. */
    public String address() {
        return url.replaceFirst("://.*@", "://");
    }

    /** {@code user:password}, as the address has it. */
    public Optional<String> userInfo() {
        int end = url.lastIndexOf('@');
        return end < 0 ? Optional.empty() : Optional.of(url.substring(url.indexOf("://") + "://".length(), end));
    }

    @Override
    public String toString() {
        return address();
    }

    /** Decodes a part of an address. A plus sign stays, and so does a percent sign that begins no escape. */
    static String percentDecoded(String text) {
        return URLDecoder.decode(text.replace("+", "%2B").replaceAll("%(?!\\p{XDigit}{2})", "%25"), UTF_8);
    }
}
