package dev.tenon.connectors.kafka;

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
}
