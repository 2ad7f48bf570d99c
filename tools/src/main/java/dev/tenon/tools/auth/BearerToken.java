package dev.tenon.tools.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A shared secret that requests must present as a bearer token. */
public final class BearerToken {
    private static final String SCHEME = "Bearer ";

    private final byte[] secret;

    /** Strips the secret, since a mounted file often ends in a line break, which no header can carry. */
    public BearerToken(String secret) {
        this.secret = secret.strip().getBytes(UTF_8);
    }

    /** Whether the header holds the secret. Against timing attacks, the time depends only on the header's length. */
    public boolean isIn(@Nullable String authorization) {
        return bearerIn(authorization)
                .filter(bearer -> MessageDigest.isEqual(bearer.getBytes(StandardCharsets.ISO_8859_1), secret))
                .isPresent();
    }

    static Optional<String> bearerIn(@Nullable String authorization) {
        return Optional.ofNullable(authorization)
                .filter(header -> header.regionMatches(true, 0, SCHEME, 0, SCHEME.length()))
                .map(header -> header.substring(SCHEME.length()).strip());
    }
}
