package dev.tenon.functions.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.tenon.formats.cloudevents.BinaryMode;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Http;
import dev.tenon.tools.wiring.Platform;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import picocli.CommandLine;

/** {@code tenon serve} with no Quarkus and no socket. It calls {@link Requests} in the order in which the routes do. */
public final class InJvmServer {
    private final Service service;

    /** {@code exit} is called if the server asks to end its process. */
    public InJvmServer(List<String> arguments, Terminal terminal, Platform platform, Runnable exit) {
        ServeCommand command = new ServeCommand();
        new CommandLine(command).parseArgs(arguments.toArray(String[]::new));
        List<Deployment> asked = new ArrayList<>();
        try {
            command.run(terminal, (deployment, address) -> asked.add(deployment));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        service = new Service(asked.get(0), exit);
        service.start(platform);
    }

    /** Throws what has ended the server, if anything has. */
    public void throwIfFailed() {
        service.throwIfFailed();
    }

    public boolean isReady() {
        return service.requests().isReady();
    }

    /** Takes binary-mode events. A read that is let in gets an empty 200. Fails where a real server would answer 500. */
    public CompletableFuture<Http.Reply> handle(Http.Request request) {
        Requests requests = service.requests();
        HttpMethod method = HttpMethod.valueOf(request.method());
        String path =
                request.address().getPath().isEmpty() ? "/" : request.address().getPath();
        MultiMap headers = MultiMap.caseInsensitiveMultiMap().addAll(request.headers());
        return requests.admit(method, path, headers.get("authorization"))
                .thenCompose(denial -> denial.or(() -> requests.misrouted(method, path))
                        .map(rejection -> completedFuture(reply(rejection)))
                        .orElseGet(() -> method.equals(HttpMethod.POST)
                                ? post(headers, request.body())
                                : completedFuture(new Http.Reply(200, new byte[0]))))
                .exceptionally(
                        thrown -> reply(requests.failed(thrown).orElseThrow(() -> new CompletionException(thrown))));
    }

    /** What SIGTERM does, once the open requests have been answered. */
    public void stop() {
        service.close();
    }

    private CompletableFuture<Http.Reply> post(MultiMap headers, byte[] body) {
        BinaryMode.check(headers::get);
        return service.requests().binary(headers, body).thenApply(done -> new Http.Reply(204, new byte[0]));
    }

    private static Http.Reply reply(Requests.Rejection rejection) {
        return new Http.Reply(rejection.status(), rejection.reason().getBytes(UTF_8));
    }
}
