package dev.tenon.tools.init;

/** Measures how far out of order the times of a column arrive. */
final class DisorderEstimate {
    private long count;
    private long newestMicros;
    private long worstMicros;

    void add(long timeMicros) {
        newestMicros = count++ == 0 ? timeMicros : Math.max(newestMicros, timeMicros);
        worstMicros = Math.max(worstMicros, newestMicros - timeMicros);
    }

    long count() {
        return count;
    }

    long newestMicros() {
        return newestMicros;
    }

    /** The furthest that a time lay behind the newest before it. */
    long worstMicros() {
        return worstMicros;
    }
}
