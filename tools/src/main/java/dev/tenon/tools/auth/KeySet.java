package dev.tenon.tools.auth;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigInteger;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPoint;
import java.security.spec.ECPublicKeySpec;
import java.security.spec.RSAPublicKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** An issuer's public keys, as it published them at one moment. */
record KeySet(String issuer, List<Key> keys, long fetchedMicros) {
    record Key(String id, PublicKey value) {}

    /** Reads a JSON Web Key Set, passing over the keys that cannot be used. */
    static KeySet of(String issuer, JsonNode published, long fetchedMicros) {
        List<Key> keys = published
                .path("keys")
                .valueStream()
                .flatMap(key -> read(key).map(value -> new Key(key.path("kid").asText(), value)).stream())
                .toList();
        return new KeySet(issuer, keys, fetchedMicros);
    }

    boolean hasSigned(Jwt token) {
        return keys.stream()
                .anyMatch(key ->
                        (token.keyId().isEmpty() || token.keyId().equals(key.id())) && token.isSignedBy(key.value()));
    }

    private static Optional<PublicKey> read(JsonNode key) {
        try {
            if (key.path("kty").asText().equals("RSA")) {
                return Optional.of(KeyFactory.getInstance("RSA")
                        .generatePublic(new RSAPublicKeySpec(number(key, "n"), number(key, "e"))));
            }
            AlgorithmParameters curve = AlgorithmParameters.getInstance("EC");
            curve.init(new ECGenParameterSpec(key.path("crv").asText().replace("P-", "secp") + "r1"));
            ECPoint point = new ECPoint(number(key, "x"), number(key, "y"));
            return Optional.of(KeyFactory.getInstance("EC")
                    .generatePublic(new ECPublicKeySpec(point, curve.getParameterSpec(ECParameterSpec.class))));
        } catch (GeneralSecurityException | IllegalArgumentException unknownKind) {
            return Optional.empty();
        }
    }

    private static BigInteger number(JsonNode key, String name) {
        return new BigInteger(1, Base64.getUrlDecoder().decode(key.path(name).asText()));
    }
}
