package dev.tenon.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** The part of a Kubernetes API server that signs tokens and publishes its key, over TLS with the shared certificate. */
public final class TokenIssuer implements AutoCloseable {
    public static final String ISSUER = "https://kubernetes.default.svc.cluster.local";

    private final HttpsServer server = Certificate.shared().server();
    private final List<String> logins = new CopyOnWriteArrayList<>();
    private volatile KeyPair key = generate("RSA", 2048);
    private volatile int status = 200;

    public TokenIssuer() {
        server.createContext(
                "/.well-known/openid-configuration",
                exchange ->
                        answer(exchange, "{'issuer':'%s','jwks_uri':'https://127.0.0.1:1/keys'}".formatted(ISSUER)));
        server.createContext("/openid/v1/jwks", exchange -> {
            logins.add(String.valueOf(exchange.getRequestHeaders().getFirst("Authorization")));
            answer(exchange, "{'keys':[{'kty':'OKP'},{'kid':'%s',%s}]}".formatted(keyId(), publicKey()));
        });
        server.start();
    }

    /** What tells a pod where the API server is. */
    public Map<String, String> environment() {
        return Map.of(
                "KUBERNETES_SERVICE_HOST",
                "127.0.0.1",
                "KUBERNETES_SERVICE_PORT",
                Integer.toString(server.getAddress().getPort()));
    }

    public void answer(int status) {
        this.status = status;
    }

    /** The {@code Authorization} header of each request for the keys. */
    public List<String> logins() {
        return List.copyOf(logins);
    }

    /** Replaces the key with a new ECDSA one. */
    public void rotate() {
        key = generate("EC", 256);
    }

    /** The value of an {@code Authorization} header. Single quotes in the claims become double. */
    public String bearer(String claims) {
        boolean isRsa = key.getPublic() instanceof RSAPublicKey;
        String signed =
                encode("{'alg':'%s','kid':'%s'}".formatted(isRsa ? "RS256" : "ES256", keyId())) + "." + encode(claims);
        try {
            Signature signature = Signature.getInstance(isRsa ? "SHA256withRSA" : "SHA256withECDSAinP1363Format");
            signature.initSign(key.getPrivate());
            signature.update(signed.getBytes(UTF_8));
            return "Bearer " + signed + "." + encode(signature.sign());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** One part of a token. */
    public static String encode(String json) {
        return encode(json.replace('\'', '"').getBytes(UTF_8));
    }

    private static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    private static String encode(BigInteger number) {
        return encode(number.toByteArray());
    }

    private String keyId() {
        return Integer.toHexString(key.getPublic().hashCode());
    }

    private String publicKey() {
        if (key.getPublic() instanceof RSAPublicKey rsa) {
            return "'kty':'RSA','n':'%s','e':'%s'".formatted(encode(rsa.getModulus()), encode(rsa.getPublicExponent()));
        }
        ECPublicKey curve = (ECPublicKey) key.getPublic();
        return "'kty':'EC','crv':'P-256','x':'%s','y':'%s'"
                .formatted(
                        encode(curve.getW().getAffineX()), encode(curve.getW().getAffineY()));
    }

    private void answer(HttpExchange exchange, String json) throws IOException {
        try (exchange) {
            byte[] body = json.replace('\'', '"').getBytes(UTF_8);
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private static KeyPair generate(String algorithm, int bits) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
            generator.initialize(bits);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
