package dev.tenon.functions.serve;

import dev.tenon.core.time.Times;
import dev.tenon.state.Clock;
import dev.tenon.tools.wiring.Http;
import dev.tenon.tools.wiring.HttpFailures;
import dev.tenon.tools.wiring.Platform;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keeps a Knative Service from being scaled to zero by calling its address, since only requests count as load. */
final class KeepAlive {
    /** The time between calls, which is well within the minute for which Knative keeps a pod after a request. */
    private static final Duration PERIOD = Duration.ofSeconds(10);

    private static final Pattern BROKER_PATH = Pattern.compile("/([a-z0-9-]+)/[^/]+/?");
    private static final Pattern SERVICE_HOST = Pattern.compile("[^.]+\\.([a-z0-9-]+)\\.svc(\\..+)?");

    private final Optional<URI> address;
    private final Platform platform;
    private final Clock clock;
    private final Consumer<String> warnings;
    private final AtomicLong calledAt = new AtomicLong(Times.BEGINNING);
    private final AtomicBoolean isFailing = new AtomicBoolean();
    private @Nullable Http http;

    /** The address is empty for a pod that has no SinkBinding yet. Knative replaces such a pod once it has one. */
    KeepAlive(Optional<URI> address, Platform platform, Consumer<String> warnings) {
        this.address = address;
        this.platform = platform;
        this.clock = platform.clock();
        this.warnings = warnings;
    }

    /** Derives the Service's address. A pod is not told its namespace, so that is taken from its Broker's address. */
    static Optional<URI> addressOf(String service, URI broker) {
        Matcher path = BROKER_PATH.matcher(String.valueOf(broker.getPath()));
        Matcher host = SERVICE_HOST.matcher(String.valueOf(broker.getHost()));
        boolean isInCluster = host.matches();
        String namespace = path.matches() ? path.group(1) : isInCluster ? host.group(1) : null;
        String domain = isInCluster && host.group(2) != null ? host.group(2) : ".cluster.local";
        return namespace == null || !service.matches("[a-z0-9-]+")
                ? Optional.empty()
                : Optional.of(URI.create("http://%s.%s.svc%s/q/health/live".formatted(service, namespace, domain)));
    }

    /** Calls the Service, unless it did so recently, without blocking. Even an unanswered call counts as load. */
    void stayUp(boolean isReady) {
        long now = clock.nowMicros();
        long last = calledAt.get();
        if (Math.abs(now - last) >= Times.micros(PERIOD) && calledAt.compareAndSet(last, now)) {
            CompletableFuture<Boolean> unused = call(isReady);
        }
    }

    /** Calls the Service. The future says whether a pod answered, and never fails. */
    CompletableFuture<Boolean> call(boolean expectsAnswer) {
        if (address.isEmpty()) {
            return CompletableFuture.completedFuture(false);
        }
        return http().send(new Http.Request("GET", address.get(), Map.of(), new byte[0], PERIOD))
                .handle((reply, thrown) -> {
                    boolean isAnswered = thrown == null && reply.status() / 100 == 2;
                    if (expectsAnswer && !isFailing.getAndSet(!isAnswered) && !isAnswered) {
                        warnings.accept(
                                "this pod could not call %s to stay up (%s), so output may wait for the next event or ping\n  let it reach Knative's local gateway, or deploy it with --min-scale 1"
                                        .formatted(
                                                address.get(),
                                                thrown == null
                                                        ? "the answer was " + reply.status()
                                                        : HttpFailures.describe(thrown)));
                    }
                    return isAnswered;
                });
    }

    private synchronized Http http() {
        if (http == null) {
            http = platform.http(Optional.empty());
        }
        return http;
    }
}
