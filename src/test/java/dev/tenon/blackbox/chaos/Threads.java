package dev.tenon.blackbox.chaos;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** Threads for work that mostly waits, which must not queue behind other such work. */
final class Threads {
    static final Executor EXECUTOR = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "chaos");
        thread.setDaemon(true);
        return thread;
    });

    private Threads() {}
}
