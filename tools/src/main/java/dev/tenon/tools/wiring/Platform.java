package dev.tenon.tools.wiring;

import dev.tenon.state.Clock;
import dev.tenon.state.Stores;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Gives access to the machine that a process runs on: time, threads, mounted files, the network and the state. */
public interface Platform {
    /** Runs tasks periodically, one at a time. */
    interface Timer extends AutoCloseable {

        /** Runs a task repeatedly. The period is measured from the end of one run to the start of the next. */
        void every(Duration period, Runnable task);

        /** Drops the tasks that have not begun, and any that are given later. */
        @Override
        void close();
    }

    /** Returns the real platform. The Vert.x instance is requested only when a connection is made. */
    static Platform system(Supplier<Vertx> vertx) {
        return new SystemPlatform(vertx);
    }

    Clock clock();

    Executor pool(String name);

    Timer timer(String name);

    /** A client that trusts the authorities in this PEM text, or else the JDK's. */
    Http http(Optional<String> certificates);

    /** Where to find a file that a container has at a fixed, absolute path. */
    Path path(String absolute);

    Stores connect(StateLocation state);
}
