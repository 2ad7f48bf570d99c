package dev.tenon.tools.auth;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.security.Signature;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;

/** A signed JSON Web Token. Nothing that it claims is known to be true before {@link #isSignedBy} says so. */
final class Jwt {
    /** Kubernetes's algorithms. A token names its own, so {@code none} and HMAC must not be here. */
    private static final Map<String, String> ALGORITHMS = Map.of(
            "RS256", "SHA256withRSA",
            "ES256", "SHA256withECDSAinP1363Format",
            "ES384", "SHA384withECDSAinP1363Format",
            "ES512", "SHA512withECDSAinP1363Format");

    private final JsonNode header;
    private final JsonNode claims;
    private final byte[] signed;
    private final byte[] signature;

    private Jwt(String[] parts, ObjectMapper json) throws IOException {
        Base64.Decoder base64 = Base64.getUrlDecoder();
        header = json.readTree(base64.decode(parts[0]));
        claims = json.readTree(base64.decode(parts[1]));
        signed = (parts[0] + "." + parts[1]).getBytes(US_ASCII);
        signature = base64.decode(parts[2]);
    }

    /** Parses a token, or returns empty for any text that is not a token with one of the known algorithms. */
    static Optional<Jwt> parse(String text, ObjectMapper json) {
        String[] parts = text.split("\\.", -1);
        try {
            return parts.length == 3
                    ? Optional.of(new Jwt(parts, json)).filter(jwt -> ALGORITHMS.containsKey(jwt.algorithm()))
                    : Optional.empty();
        } catch (IOException | IllegalArgumentException malformed) {
            return Optional.empty();
        }
    }

    /** Returns the id of the signing key, or an empty string if the token names none. */
    String keyId() {
        return header.path("kid").asText();
    }

    JsonNode claim(String name) {
        return claims.path(name);
    }

    boolean isFor(String audience) {
        JsonNode named = claim("aud");
        return audience.equals(named.textValue())
                || (named.isArray() && named.valueStream().anyMatch(each -> audience.equals(each.textValue())));
    }

    boolean isSignedBy(PublicKey key) {
        try {
            Signature check = Signature.getInstance(ALGORITHMS.get(algorithm()));
            check.initVerify(key);
            check.update(signed);
            return check.verify(signature);
        } catch (GeneralSecurityException otherKindOfKeyOrMalformed) {
            return false;
        }
    }

    private String algorithm() {
        return header.path("alg").asText();
    }
}
