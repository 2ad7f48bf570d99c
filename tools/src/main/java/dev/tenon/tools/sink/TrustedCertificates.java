package dev.tenon.tools.sink;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.tenon.tools.wiring.MountedFiles;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** The certificate authorities to trust for an {@code https} sink. */
final class TrustedCertificates {
    /** Where a SinkBinding mounts the cluster's trust bundles. */
    static final String BUNDLES = "/knative-custom-certs";

    private TrustedCertificates() {}

    /** Returns PEM text of the given authorities (or the JDK's) and the folder's. Empty means the JDK's alone. */
    static Optional<String> of(Optional<String> given, Path folder) {
        List<Certificate> trusted = new ArrayList<>();
        File[] files = folder.toFile().listFiles();
        for (File file :
                files == null ? List.<File>of() : Arrays.stream(files).sorted().toList()) {
            MountedFiles.text(file.toPath()).map(TrustedCertificates::read).ifPresent(trusted::addAll);
        }
        if (trusted.isEmpty()) {
            return given;
        }
        try {
            trusted.addAll(given.isPresent() ? read(given.get()) : ofTheJdk());
            StringBuilder pem = new StringBuilder();
            for (Certificate certificate : trusted) {
                pem.append("-----BEGIN CERTIFICATE-----\n")
                        .append(Base64.getMimeEncoder().encodeToString(certificate.getEncoded()))
                        .append("\n-----END CERTIFICATE-----\n");
            }
            return Optional.of(pem.toString());
        } catch (GeneralSecurityException broken) {
            throw new IllegalStateException("the JDK's trust store cannot be read", broken);
        }
    }

    /** Parses certificates. Other text, which a bundle may hold beside them, gives an empty list. */
    static List<Certificate> read(String pem) {
        try {
            return List.copyOf(CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(pem.getBytes(ISO_8859_1))));
        } catch (CertificateException malformed) {
            return List.of();
        }
    }

    private static List<? extends Certificate> ofTheJdk() throws GeneralSecurityException {
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init((KeyStore) null);
        return List.of(((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers());
    }
}
