package dev.tenon.bench.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Ticks off one run's results against those that are due. Delivery is at least once, so repeats are only counted. */
final class Checker {
    private final long[] due;
    private final BitSet seen = new BitSet();
    private int right;
    private int repeats;
    private @Nullable String firstFault;

    Checker(Stream<Fingerprint> results) {
        due = results.mapToLong(Fingerprint::bits).sorted().toArray();
    }

    synchronized void check(byte[] result) {
        try {
            Fingerprint.of(result).ifPresent(row -> tickOff(Arrays.binarySearch(due, row.bits()), result));
        } catch (IOException | DateTimeException unreadable) {
            note("an unreadable result", result);
        }
    }

    private void tickOff(int position, byte[] result) {
        if (position < 0) {
            note("a wrong result", result);
        } else if (seen.get(position)) {
            repeats++;
        } else {
            seen.set(position);
            right++;
        }
    }

    private void note(String what, byte[] result) {
        if (firstFault == null) {
            firstFault = what + ": " + new String(result, UTF_8);
        }
    }

    /** The share of the results that has come, from 0 to 1. */
    synchronized double progress() {
        return (double) right / due.length;
    }

    synchronized int repeats() {
        return repeats;
    }

    synchronized boolean isDecided() {
        return right == due.length || firstFault != null;
    }

    synchronized Optional<String> fault() {
        return Optional.ofNullable(firstFault)
                .or(() -> right == due.length
                        ? Optional.empty()
                        : Optional.of("%d of %d results are missing".formatted(due.length - right, due.length)));
    }
}
