package dev.tenon.functions.knative;

import dev.tenon.tools.wiring.Http;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Carries requests to hosts, and answers back. */
final class Network {
    /** One request. Its reply is done once the sender has an answer or has hung up. */
    record Call(Http.Request request, CompletableFuture<Http.Reply> reply, Scheduler scheduler) {
        void answer(int status) {
            answer(new Http.Reply(status, new byte[0]));
        }

        void answer(Http.Reply answer) {
            scheduler.afterHop(() -> reply.complete(answer));
        }

        Optional<String> token() {
            return request.headers().entrySet().stream()
                    .filter(header -> header.getKey().equalsIgnoreCase("authorization"))
                    .map(header -> header.getValue().replaceFirst("^Bearer ", ""))
                    .findFirst();
        }
    }

    private final Scheduler scheduler;
    private final Map<String, Consumer<Call>> hosts = new HashMap<>();

    Network(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    void listen(String host, Consumer<Call> server) {
        hosts.put(host, server);
    }

    /** To cancel the reply is to hang up. */
    CompletableFuture<Http.Reply> send(Http.Request request) {
        Call call = new Call(request, new CompletableFuture<>(), scheduler);
        scheduler.afterHop(() -> {
            String host = request.address().getHost();
            // The search path of a pod's resolver.
            Stream.of("", ".cluster.local", ".svc.cluster.local", "." + Cluster.NAMESPACE + ".svc.cluster.local")
                    .map(suffix -> hosts.get(host + suffix))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .ifPresentOrElse(
                            server -> server.accept(call),
                            () -> call.reply().completeExceptionally(new UnknownHostException(host)));
        });
        scheduler.after(request.timeout(), () -> {
            if (!call.reply().isDone()) {
                call.reply().completeExceptionally(new TimeoutException("no answer within " + request.timeout()));
            }
        });
        return call.reply();
    }
}
