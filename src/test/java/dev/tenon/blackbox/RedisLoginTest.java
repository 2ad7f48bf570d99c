package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Certificate;
import dev.tenon.testkit.Project;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A Redis that asks for TLS and a client's certificate, and a user with just the rights that the manual lists. */
class RedisLoginTest {
    private static final String SHOP = "examples/shop/pipeline.yaml";
    private static final String PASSWORD = "hunter2+@/:%&";
    private static final String LOGIN = "tenon:hunter2+%40%2F:%25&";
    private static final Certificate CERTIFICATE = Certificate.shared();
    private static final String CA = "ca=" + CERTIFICATE.pem();
    private static final String CLIENT = "cert=" + CERTIFICATE.pem() + "&key=" + CERTIFICATE.key();
    private static final int PORT = Scratch.port();
    private static final RedisServer REDIS = RedisServer.local(
            "--tls-port", String.valueOf(PORT),
            "--tls-cert-file", CERTIFICATE.pem().toString(),
            "--tls-key-file", CERTIFICATE.key().toString(),
            "--tls-ca-cert-file", CERTIFICATE.pem().toString());

    @BeforeAll
    static void addTheManualsUser() throws IOException {
        String command = Files.readAllLines(Project.root().resolve("docs/redis.md")).stream()
                .filter(line -> line.startsWith("ACL SETUSER tenon "))
                .findFirst()
                .orElseThrow();
        REDIS.cli(command.replace("PASSWORD", PASSWORD).split(" "));
    }

    @AfterAll
    static void stop() {
        REDIS.close();
    }

    @Test
    void theManualsUserCanRunAndDropAPipeline() {
        String url = url(LOGIN + "@127.0.0.1", CA + "&" + CLIENT);
        try (RedisServer replica = REDIS.startReplica()) {
            REDIS.awaitReplicas(1);
            Outcome run = Command.tenon("run", SHOP, "--redis", url, "--min-replicas", 1)
                    .run()
                    .expectSuccess();
            assertThat(run.brief("order_id", "payment_id"))
                    .containsExactlyInAnyOrder("o1 p1", "o2 NULL", "o3 p3", "o4 NULL");
            assertThat(replica.info("db2")).startsWith("keys=");
        }
        Command.tenon("drop", SHOP, "--redis", url, "--yes").run().expectSuccess();

        assertThat(REDIS.cli("INFO", "keyspace")).doesNotContain("keys=");
        assertThat(REDIS.cli("ACL", "LOG")).doesNotContain("NOPERM", "reason\ncommand", "reason\nkey");
        assertThat(REDIS.cli("INFO", "commandstats")).contains("cmdstat_wait:");
    }

    @Test
    void aWrongPasswordOrCertificateIsRefusedWithTheFix() {
        record Mistake(String url, String message) {}
        List<Mistake> mistakes = List.of(
                new Mistake(url("tenon:hunter2@127.0.0.1", CA + "&" + CLIENT), "check the user and password"),
                new Mistake(url(LOGIN + "@127.0.0.1", CLIENT), "?ca=FILE"),
                new Mistake(url(LOGIN + "@127.0.0.1", CA), "&cert=FILE&key=FILE"),
                new Mistake(url(LOGIN + "@localhost", CA + "&" + CLIENT), "localhost found"));
        for (Mistake mistake : mistakes) {
            Outcome check =
                    Command.tenon("check", SHOP, "--redis", mistake.url()).run().expectStatus(1);
            assertThat(check.out() + check.err()).contains(mistake.message()).doesNotContain("hunter2");
        }
    }

    private static String url(String loginAndHost, String parameters) {
        return "rediss://%s:%d/2?%s".formatted(loginAndHost, PORT, parameters);
    }
}
