package dev.tenon.functions.serve;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** The secret that requests must bear. */
final class Token {
    private static final String SCHEME = "Bearer ";

    private final byte[] secret;

    /** A secret that is mounted from a file often ends in a line break, which no header can carry. */
    Token(String secret) {
        this.secret = secret.strip().getBytes(UTF_8);
    }

    /** Takes a time that depends on the header's length alone. */
    boolean isIn(@Nullable String authorization) {
        return authorization != null
                && authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())
                && MessageDigest.isEqual(
                        authorization.substring(SCHEME.length()).strip().getBytes(StandardCharsets.ISO_8859_1), secret);
    }
}
