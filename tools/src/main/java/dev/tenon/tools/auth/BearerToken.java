package dev.tenon.tools.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The secret that requests must bear. */
public final class BearerToken {
    private static final String SCHEME = "Bearer ";

    private final byte[] secret;

    /** A secret that is mounted from a file often ends in a line break, which no header can carry. */
    public BearerToken(String secret) {
        this.secret = secret.strip().getBytes(UTF_8);
    }

    /** Takes a time that depends on the header's length alone. */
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
