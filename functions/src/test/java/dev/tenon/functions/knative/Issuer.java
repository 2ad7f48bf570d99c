package dev.tenon.functions.knative;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tenon.tools.wiring.Http;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.Signature;
import java.security.interfaces.RSAPublicKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The API server as the issuer of service account tokens. A token lasts an hour, and is replaced after 48 minutes. */
final class Issuer {
    static final String ADDRESS = "https://kubernetes.default.svc.cluster.local";
    private static final Duration LIFE = Duration.ofHours(1);
    private static final Duration RENEWAL = Duration.ofMinutes(48);

    private record Claims(String account, String audience, Instant issued) {}

    /** Made on first use, since it takes a while. */
    private static final class Key {
        static final KeyPair PAIR = generate();

        private static KeyPair generate() {
            try {
                KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
                generator.initialize(2048);
                return generator.generateKeyPair();
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private final Scheduler scheduler;
    private final Map<String, Claims> issued = new HashMap<>();
    private final Map<List<String>, String> latest = new HashMap<>();

    Issuer(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** The service account that Knative makes for a Trigger, source or binding: its {@code kmeta.ChildName}. */
    static String accountOf(JsonNode resource) {
        String name = Manifests.name(resource);
        String suffix =
                "-oidc-" + resource.get("apiVersion").asText().split("/", -1)[0] + "-" + Manifests.kind(resource);
        String account = name + suffix;
        if (account.length() > 63) {
            // Every such suffix is too long to be kept beside the hash.
            account = (name.substring(0, Math.min(31, name.length())) + md5(account) + suffix)
                    .substring(0, 63)
                    .replaceAll("[^a-zA-Z0-9]+$", "");
        }
        return account.toLowerCase(Locale.ROOT);
    }

    String token(String account, String audience) {
        return latest.compute(
                List.of(account, audience),
                (key, token) -> token != null && isYoungerThan(RENEWAL, issued.get(token))
                        ? token
                        : sign(new Claims(account, audience, scheduler.now())));
    }

    boolean admits(Network.Call call, String audience) {
        return call.token()
                .map(issued::get)
                .filter(claims -> claims.audience().equals(audience) && isYoungerThan(LIFE, claims))
                .isPresent();
    }

    /** Gives its discovery document and its keys to any service account. */
    void serve(Network.Call call) {
        ObjectNode body = Manifests.JSON.createObjectNode();
        String path = call.request().address().getPath();
        if (path.equals("/.well-known/openid-configuration")) {
            body.put("issuer", ADDRESS).put("jwks_uri", ADDRESS + "/openid/v1/jwks");
        } else if (path.equals("/openid/v1/jwks")) {
            RSAPublicKey key = (RSAPublicKey) Key.PAIR.getPublic();
            byte[] modulus = key.getModulus().toByteArray();
            body.putArray("keys")
                    .addObject()
                    .put("use", "sig")
                    .put("kty", "RSA")
                    .put("kid", "1")
                    .put("alg", "RS256")
                    .put("n", base64(Arrays.copyOfRange(modulus, 1, modulus.length)))
                    .put("e", base64(key.getPublicExponent().toByteArray()));
        }
        int status = !admits(call, ADDRESS) ? 401 : body.isEmpty() ? 404 : 200;
        call.answer(new Http.Reply(status, status == 200 ? body.toString().getBytes(UTF_8) : new byte[0]));
    }

    private boolean isYoungerThan(Duration age, Claims claims) {
        return scheduler.now().isBefore(claims.issued().plus(age));
    }

    private String sign(Claims claims) {
        long seconds = claims.issued().getEpochSecond();
        ObjectNode payload = Manifests.JSON
                .createObjectNode()
                .put("iss", ADDRESS)
                .put("sub", "system:serviceaccount:" + Cluster.NAMESPACE + ":" + claims.account())
                .put("iat", seconds)
                .put("nbf", seconds)
                .put("exp", seconds + LIFE.toSeconds());
        payload.putArray("aud").add(claims.audience());
        String text = base64("{\"alg\":\"RS256\",\"kid\":\"1\"}".getBytes(UTF_8)) + "."
                + base64(payload.toString().getBytes(UTF_8));
        try {
            Signature signature = Signature.getInstance("SHA256withRSA");
            signature.initSign(Key.PAIR.getPrivate());
            signature.update(text.getBytes(UTF_8));
            String token = text + "." + base64(signature.sign());
            issued.put(token, claims);
            return token;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String base64(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    private static String md5(String text) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("MD5").digest(text.getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
