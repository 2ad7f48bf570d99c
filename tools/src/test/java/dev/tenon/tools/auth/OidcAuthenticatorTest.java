package dev.tenon.tools.auth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.Certificate;
import dev.tenon.testkit.TokenIssuer;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.MountedFiles;
import dev.tenon.tools.wiring.TestContainer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OidcAuthenticatorTest {
    private static final String TRIGGER = "system:serviceaccount:shop:trigger";
    private static final String CLAIMS =
            "{'iss':'%s','aud':['other','join'],'sub':'%s','nbf':1700000000,'exp':1700003600}"
                    .formatted(TokenIssuer.ISSUER, TRIGGER);

    private final TokenIssuer cluster = new TokenIssuer();
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private final TestContainer pod;
    private final OidcAuthenticator senders;

    OidcAuthenticatorTest(@TempDir Path folder) throws IOException {
        pod = new TestContainer(folder);
        pod.mount(
                MountedFiles.SERVICE_ACCOUNT + "/ca.crt",
                Files.readString(Certificate.shared().pem()));
        pod.mount(MountedFiles.SERVICE_ACCOUNT + "/token", "own");
        Terminal terminal =
                new Terminal(log, new PrintStream(log, true, StandardCharsets.UTF_8), cluster.environment(), false);
        senders = new OidcAuthenticator(new OidcAuthenticator.Rule("join", Set.of(TRIGGER)), terminal, pod);
    }

    @AfterEach
    void stop() {
        pod.close();
        cluster.close();
    }

    @Test
    void onlyATokenWhoseEveryClaimIsRightAndWhichTheClusterSignedGetsIn() {
        String good = cluster.bearer(CLAIMS);
        assertThat(status(good)).isEqualTo(200);
        assertThat(status(cluster.bearer(CLAIMS.replace("['other','join']", "'join'"))))
                .isEqualTo(200);

        Map.of(
                        "'join'", "'joiner'",
                        "shop:trigger", "shop:default",
                        "1700003600", "1699999940",
                        "'exp'", "'end'",
                        "1700000000", "1700000100",
                        ".cluster.local", ".example")
                .forEach((right, wrong) -> assertThat(status(cluster.bearer(CLAIMS.replace(right, wrong))))
                        .as(wrong)
                        .isEqualTo(401));
        String[] parts = good.split("\\.", -1);
        assertThat(Stream.of(
                        null,
                        "Basic b3du",
                        "Bearer ..",
                        "Bearer a.b.c",
                        parts[0] + "." + parts[1] + ".",
                        parts[0] + "." + TokenIssuer.encode(CLAIMS + " ") + "." + parts[2],
                        "Bearer " + TokenIssuer.encode("{'alg':'none'}") + "." + parts[1] + ".",
                        "Bearer " + TokenIssuer.encode("{'alg':'HS256'}") + "." + parts[1] + "." + parts[2]))
                .allSatisfy(bad -> assertThat(status(bad)).isEqualTo(401));
        assertThat(log.toString(StandardCharsets.UTF_8))
                .contains("a request is refused")
                .doesNotContain(parts[1]);
    }

    @Test
    void whileTheKeysCannotBeHadATokenGets503UnlessItsKeyIsKnown() {
        String known = cluster.bearer(CLAIMS);
        cluster.answer(403);
        assertThat(senders.check(known).join()).hasValueSatisfying(denial -> {
            assertThat(denial.status()).isEqualTo(503);
            assertThat(denial.reason()).contains("system:service-account-issuer-discovery");
        });
        assertThat(status(null)).isEqualTo(401);
        cluster.answer(200);
        assertThat(status(known)).isEqualTo(200);

        cluster.answer(500);
        cluster.rotate();
        pod.pass(Duration.ofMinutes(10));
        assertThat(status(known)).isEqualTo(200);
        assertThat(status(cluster.bearer(CLAIMS))).isEqualTo(503);
    }

    @Test
    void aNewKeyIsFetchedOnceForAllWhoBringItWithThePodsCurrentToken() {
        assertThat(status(cluster.bearer(CLAIMS))).isEqualTo(200);
        assertThat(status(cluster.bearer(CLAIMS))).isEqualTo(200);
        cluster.rotate();
        pod.mount(MountedFiles.SERVICE_ACCOUNT + "/token", "renewed");

        String token = cluster.bearer(CLAIMS);
        List<CompletableFuture<Optional<Denial>>> checks =
                Stream.generate(() -> senders.check(token)).limit(20).toList();

        assertThat(checks).allMatch(check -> check.join().isEmpty());
        assertThat(cluster.logins()).containsExactly("Bearer own", "Bearer renewed");
    }

    @Test
    void aKeyThatTheClusterHasWithdrawnIsSoonNotTrusted() {
        String old = cluster.bearer(CLAIMS);
        assertThat(status(old)).isEqualTo(200);
        cluster.rotate();
        pod.pass(Duration.ofMinutes(5));
        Await.until("the keys have been fetched again", () -> status(old) == 401);
    }

    private int status(String authorization) {
        pod.pass(Duration.ofSeconds(1));
        return senders.check(authorization).join().map(Denial::status).orElse(200);
    }
}
