package dev.tenon.state;

import static java.util.Objects.requireNonNull;

import dev.tenon.state.StoreCalls.Operation;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Routes a command's calls to one pipeline's state: through the socket of the process that has the file, or else to the
 * file itself. It releases either between bursts of calls, so that {@code status --watch} does not keep a pipeline from
 * starting.
 */
final class StateFileClient {
    private static final long IDLE_MILLIS = 300;

    private final StateFolder folder;
    private final Clock clock;
    private @Nullable StateFileOwner own;
    private @Nullable StateSocket socket;
    private long calls;
    private boolean isWatchingForIdleness;

    StateFileClient(StateFolder folder, Clock clock) {
        this.folder = folder;
        this.clock = clock;
    }

    synchronized byte[] answer(byte[] request) {
        calls++;
        boolean commits = Operation.of(request) == Operation.COMMIT;
        for (long waited = 0; ; waited += DiskStores.PAUSE_MICROS) {
            if (own == null && socket == null && !commits && !folder.mayHaveState()) {
                return StoreCalls.answer(new LocalStore(new MemoryMaps(), clock), request);
            }
            boolean wasSent = false;
            try {
                connect();
                wasSent = true;
                return own != null
                        ? own.answer(request)
                        : requireNonNull(socket).call(request);
            } catch (IOException failure) {
                disconnect();
                // The other process is starting or ending. A commit that reached it may have happened, and is not
                // repeated.
                boolean mayPass = !wasSent || (!commits && !(failure instanceof SocketTimeoutException));
                if (!mayPass || waited >= DiskStores.WAIT_MICROS) {
                    throw new Refusal(
                            Refusal.Reason.STATE_UNREACHABLE,
                            "another process has the state of %s, and does not answer on %s (%s); check that it runs on this machine and is not suspended, or stop it and ask again"
                                    .formatted(folder.pipeline(), folder.socket(), failure.getMessage()));
                }
                Clock.SYSTEM.sleep(DiskStores.PAUSE_MICROS);
            }
        }
    }

    private void connect() throws IOException {
        if (own != null || socket != null) {
            return;
        }
        StateLock lock = lockIfFree();
        if (lock != null) {
            own = new StateFileOwner(folder, lock, DiskStores.MAX_CACHE_MEGABYTES, clock);
        } else {
            socket = StateSocket.connect(folder.socket());
        }
        if (!isWatchingForIdleness) {
            disconnectWhenIdle();
        }
    }

    private @Nullable StateLock lockIfFree() {
        try {
            return StateLock.open(folder, StateLock::tryToUseFile);
        } catch (IOException failure) {
            throw folder.unreadable(failure);
        }
    }

    private void disconnectWhenIdle() {
        isWatchingForIdleness = true;
        long seen = calls;
        CompletableFuture.delayedExecutor(IDLE_MILLIS, TimeUnit.MILLISECONDS).execute(() -> {
            synchronized (this) {
                if (calls == seen) {
                    isWatchingForIdleness = false;
                    disconnect();
                } else {
                    disconnectWhenIdle();
                }
            }
        });
    }

    synchronized void end() {
        disconnect();
        folder.removeIfScratch();
    }

    private void disconnect() {
        if (own != null) {
            own.close();
            own = null;
        }
        if (socket != null) {
            socket.close();
            socket = null;
        }
    }
}
