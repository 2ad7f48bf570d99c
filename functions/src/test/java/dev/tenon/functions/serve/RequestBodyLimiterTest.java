package dev.tenon.functions.serve;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Await;
import dev.tenon.tools.wiring.Workers;
import io.vertx.core.Vertx;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.handler.BodyHandler;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With room for one large request at a time. */
class RequestBodyLimiterTest {
    private static final int LARGE_BYTES = 40_000;
    private static final String SIZED = "content-length: " + LARGE_BYTES + "\r\n\r\n";
    private static final Duration SHORT = Duration.ofMillis(100);
    private static final Duration NEVER = Duration.ofHours(1);

    private final Vertx vertx = Workers.newVertx();
    private final AtomicInteger turns = new AtomicInteger();
    private int port;

    @AfterEach
    void stop() {
        vertx.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {SIZED + "x", "transfer-encoding: chunked\r\n\r\n1\r\nx\r\n"})
    void aQuietSenderLosesItsTurnToOneThatWaits(String start) throws IOException {
        serve(new RequestBodyLimiter.Deadlines(NEVER, SHORT, NEVER));
        try (Socket quiet = post(start)) {
            Await.until("the quiet sender has its turn", () -> turns.get() == 1);
            try (Socket other = post(SIZED + "x".repeat(LARGE_BYTES))) {
                assertThat(statusLine(other)).contains("204");
            }
            assertThat(allUntilClosed(quiet)).contains("408", "too slowly");
        }
    }

    @Test
    void aSenderThatTricklesLosesItsTurnToo() throws IOException {
        serve(new RequestBodyLimiter.Deadlines(NEVER, SHORT, NEVER));
        try (Socket slow = post(SIZED)) {
            Await.until("the slow sender has its turn", () -> turns.get() == 1);
            try (Socket other = post(SIZED + "x".repeat(LARGE_BYTES))) {
                Await.until("the other has its turn", () -> !sendsAByte(slow) || turns.get() == 2);
                assertThat(statusLine(other)).contains("204");
            }
        }
    }

    @Test
    void aSenderThatHindersNobodyIsCutOffOnlyAfterTheLongerSilence() throws IOException {
        Duration silence = SHORT.multipliedBy(4);
        serve(new RequestBodyLimiter.Deadlines(NEVER, SHORT, silence));
        long beganNanos = System.nanoTime();
        try (Socket quiet = post(SIZED)) {
            assertThat(allUntilClosed(quiet)).contains("408");
        }
        assertThat(Duration.ofNanos(System.nanoTime() - beganNanos)).isGreaterThan(silence);
    }

    @Test
    void aRequestWhoseTurnDoesNotComeIsToldToComeAgain() throws IOException {
        serve(new RequestBodyLimiter.Deadlines(SHORT, NEVER, NEVER));
        try (Socket first = post(SIZED)) {
            Await.until("the first has its turn", () -> turns.get() == 1);
            try (Socket second = post(SIZED)) {
                assertThat(statusLine(second)).contains("503");
            }
            first.getOutputStream().write(new byte[LARGE_BYTES]);
            assertThat(statusLine(first)).contains("204");
        }
    }

    private void serve(RequestBodyLimiter.Deadlines deadlines) {
        Router router = Router.router(vertx);
        router.route()
                .handler(new RequestBodyLimiter(1 << 20, 1, deadlines)::enter)
                .failureHandler(closed -> {});
        router.route().handler(request -> {
            turns.incrementAndGet();
            request.next();
        });
        router.route().handler(BodyHandler.create(false));
        router.route().handler(request -> request.response().setStatusCode(204).end());
        port = vertx.createHttpServer()
                .requestHandler(router)
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
    }

    private Socket post(String rest) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout((int) Await.LIMIT.toMillis());
        socket.getOutputStream().write(("POST / HTTP/1.1\r\nhost: localhost\r\n" + rest).getBytes(US_ASCII));
        return socket;
    }

    private static boolean sendsAByte(Socket socket) {
        try {
            socket.getOutputStream().write('x');
            return true;
        } catch (IOException cutOff) {
            return false;
        }
    }

    private static String statusLine(Socket socket) throws IOException {
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII)).readLine();
    }

    private static String allUntilClosed(Socket socket) throws IOException {
        return new String(socket.getInputStream().readAllBytes(), US_ASCII);
    }
}
