package dev.tenon.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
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
