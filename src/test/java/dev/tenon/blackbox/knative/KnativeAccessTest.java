package dev.tenon.blackbox.knative;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Json;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Reply;
import dev.tenon.testkit.Certificate;
import dev.tenon.testkit.TokenIssuer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the pods of {@code tenon knative --oidc} let in, and how they read it. */
class KnativeAccessTest {
    private static final String TRIGGER = "system:serviceaccount:shop:trigger";
    private static final String PIPELINE = """
            name: shop
            sources:
              orders:
                columns: {id: {type: string, attribute: id}, customer: long}
                from: {cloudevents: {type: order, source: /my%20shop}}
            tables:
              customers: {columns: {id: long}, key: [id], from: {file: customers.csv}}
            query: SELECT o.id FROM orders o LEFT JOIN customers c ON c.id = o.customer
            """;

    private final TokenIssuer cluster = new TokenIssuer();
    private final String token = bearer(TRIGGER);

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void theJoinTakesEventsFromItsTriggerAloneShowsNoRowAndDecodesNoHeader() throws IOException {
        Files.writeString(folder.resolve("shop.yaml"), PIPELINE);
        Files.writeString(folder.resolve("customers.csv"), "id\n1\n");
        try (Replica join = start("serve", "shop.yaml", "--ephemeral")) {
            post(join, "stranger", null).expectStatus(401);
            post(join, "neighbour", bearer("system:serviceaccount:shop:default"))
                    .expectStatus(401);
            cluster.answer(500);
            assertThat(post(join, "early", token).expectStatus(503).headers().firstValue("Retry-After"))
                    .isPresent();
            cluster.answer(200);
            post(join, "a%2Fb", token).expectSuccess();
            post(join, "a/b", token).expectSuccess();

            assertThat(join.get("/q/health/live").expectSuccess().body()).doesNotContain("shop");
            for (String path :
                    List.of("/pipelines", "/pipelines/shop", "/pipelines/shop/why?key=1", "/q/metrics", "/ui")) {
                join.bearing(token.substring("Bearer ".length())).get(path).expectStatus(403);
            }
            assertThat(join.process().terminate().expectSuccess().brief("id"))
                    .containsExactlyInAnyOrder("a%2Fb", "a/b");
        }
    }

    @Test
    void theDeadLetterSinkRefusesStrangersButNeedsNeitherAnErrorCodeNorTheKeys() {
        try (Replica sink = start("dead-letters")) {
            post(sink, "stranger", null).expectStatus(401);
            cluster.answer(500);
            post(sink, "a%2Fb", token).expectSuccess();
            cluster.answer(200);
            post(sink, "unsigned", token.substring(0, token.lastIndexOf('.') + 1))
                    .expectStatus(401);
            post(sink, "timed-out", token).expectSuccess();

            assertThat(sink.process().out().lines())
                    .map(line -> Json.brief(Json.parse(line), "id"))
                    .containsExactly("a%2Fb", "timed-out");
        }
    }

    private Replica start(Object... call) {
        Command command = Command.tenon(call)
                .with("--host", "127.0.0.1", "--oidc-audience", "shop", "--oidc-subject", TRIGGER)
                .env("K_SERVICE", "shop")
                .env("TENON_JAVA_OPTS", Certificate.shared().trustOptions())
                .in(folder);
        cluster.environment().forEach(command::env);
        return Replica.start(command).awaitReady();
    }

    private String bearer(String subject) {
        return cluster.bearer(
                "{'iss':'%s','aud':['shop'],'sub':'%s','exp':99999999999}".formatted(TokenIssuer.ISSUER, subject));
    }

    /** The body is large, so that it is still on its way while the token is checked. */
    private static Reply post(Replica pod, String id, String authorization) {
        Map<String, String> headers = new HashMap<>(
                Map.of("ce-specversion", "1.0", "ce-id", id, "ce-source", "/my%20shop", "ce-type", "order"));
        if (authorization != null) {
            headers.put("Authorization", authorization);
        }
        return pod.post("/", headers, "{" + " ".repeat(50_000) + "\"customer\":1}");
    }
}
