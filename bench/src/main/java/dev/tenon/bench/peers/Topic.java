package dev.tenon.bench.peers;

import dev.tenon.bench.Order;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * One input of a workload.
 *
 * @param written when each of the numbered rows is written, if it exists
 * @param sentinel from a serial number and a time, a row that is there only to move watermarks
 */
record Topic(
        String name,
        int numbers,
        IntFunction<Optional<Instant>> written,
        IntFunction<Event> event,
        BiFunction<Long, Instant, Event> sentinel) {
    static final String SENTINEL = "sentinel-";

    /** Long after the last row of any workload. */
    private static final Instant END = Order.START.plus(Duration.ofDays(30));

    record Event(String type, String key, Instant time, String json) {}

    /** The numbers of its rows, in the order in which they are written. */
    IntStream inOrder() {
        return IntStream.range(0, numbers)
                .filter(number -> written.apply(number).isPresent())
                .mapToLong(number -> writtenMillis(number) << Integer.SIZE | number)
                .sorted()
                .mapToInt(packed -> (int) packed);
    }

    Event sentinel(long serial) {
        return sentinel.apply(serial, END);
    }

    long writtenMillis(int number) {
        return written.apply(number).orElseThrow().toEpochMilli() - Order.START.toEpochMilli();
    }
}
