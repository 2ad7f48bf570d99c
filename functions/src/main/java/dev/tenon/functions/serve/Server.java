package dev.tenon.functions.serve;

import static java.util.Objects.requireNonNull;

import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.StopSignal;
import dev.tenon.tools.wiring.Platform;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** Boots Quarkus, and starts and stops a {@link Service} with it. */
@Singleton
public final class Server implements QuarkusApplication {
    /** Quarkus creates the beans itself, so a static field is the only way to pass the service to them. */
    private static volatile @Nullable Service current;

    /** Returns when the process has been told to stop and has finished its open requests. */
    static void run(Deployment deployment, InetSocketAddress address) {
        System.setProperty("quarkus.http.host", address.getAddress().getHostAddress());
        System.setProperty("quarkus.http.port", Integer.toString(address.getPort()));
        System.setProperty("quarkus.http.limits.max-body-size", Long.toString(deployment.maxRequestBytes()));
        StopSignal signal = StopSignal.watch();
        try (signal) {
            Service service = new Service(deployment, () -> Quarkus.asyncExit(1));
            current = service;
            Quarkus.run(Server.class, (status, thrown) -> {
                if (thrown != null) {
                    service.fail(Failure.failed("the server did not start: " + thrown.getMessage()));
                }
                // In a native image, this is also how a signal arrives.
                Quarkus.asyncExit();
            });
            service.throwIfFailed();
        }
    }

    @Produces
    @Singleton
    static Service service() {
        return requireNonNull(current);
    }

    /** Starts the service before the port opens, so that a replica's first event is not refused. */
    void start(@Observes StartupEvent event, Vertx vertx) {
        service().start(Platform.system(() -> vertx));
    }

    /** Closes the service after the last open request has been answered. */
    void stop(@Observes ShutdownEvent event) {
        service().close();
    }

    @Override
    public int run(String... arguments) {
        Service service = service();
        if (!service.hasFailed()) {
            service.announce();
            Quarkus.waitForExit();
        }
        return 0;
    }
}
