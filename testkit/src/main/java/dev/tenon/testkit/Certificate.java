package dev.tenon.testkit;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A certificate for 127.0.0.1 alone, which is its own authority.
 *
 * @param store both parts as PKCS12, under {@link #STORE_PASSWORD}
 */
public record Certificate(Path pem, Path key, Path store) {
    static final String STORE_PASSWORD = "dovetail";
    private static final String ALIAS = "server";
    private static @Nullable Certificate shared;

    public static synchronized Certificate shared() {
        if (shared == null) {
            try {
                shared = create(Scratch.folder("certificate"));
            } catch (IOException | GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        }
        return shared;
    }

    /** A server on a free port of 127.0.0.1 that shows this certificate. It is not started. */
    public HttpsServer server() {
        try {
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(KeyStore.getInstance(store.toFile(), STORE_PASSWORD.toCharArray()), STORE_PASSWORD.toCharArray());
            SSLContext tls = SSLContext.getInstance("TLS");
            tls.init(keys.getKeyManagers(), null, null);
            HttpsServer server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 64);
            server.setHttpsConfigurator(new HttpsConfigurator(tls));
            return server;
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The options with which a JVM trusts it. */
    public String trustOptions() {
        return "-Djavax.net.ssl.trustStore=" + store + " -Djavax.net.ssl.trustStorePassword=" + STORE_PASSWORD;
    }

    private static Certificate create(Path folder) throws IOException, GeneralSecurityException {
        Path file = folder.resolve("store.p12");
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        String arguments = "-genkeypair -keyalg RSA -dname CN=test -ext san=ip:127.0.0.1 -ext bc:c -keystore store.p12"
                + " -alias %s -storepass %s".formatted(ALIAS, STORE_PASSWORD);
        new LocalDaemon(folder, List.of()).prepare(List.of("sh", "-c", "exec \"$0\" " + arguments, keytool));
        KeyStore store = KeyStore.getInstance(file.toFile(), STORE_PASSWORD.toCharArray());
        return new Certificate(
                writePem(
                        folder.resolve("cert.pem"),
                        "CERTIFICATE",
                        store.getCertificate(ALIAS).getEncoded()),
                writePem(
                        folder.resolve("key.pem"),
                        "PRIVATE KEY",
                        store.getKey(ALIAS, STORE_PASSWORD.toCharArray()).getEncoded()),
                file);
    }

    private static Path writePem(Path file, String label, byte[] bytes) throws IOException {
        String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes);
        return Files.writeString(file, "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n".formatted(label, text));
    }
}
