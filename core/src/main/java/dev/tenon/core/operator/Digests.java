package dev.tenon.core.operator;

/** Computes 64-bit digests of ids and keys. Digests are stored and sent, so the algorithm must never change. */
public final class Digests {
    private static final long GOLDEN = 0x9E3779B97F4A7C15L;

    private Digests() {}

    /** Combines two digests. Order matters, so that (a, b) differs from (b, a). */
    public static long combine(long first, long second) {
        return scramble(scramble(first + GOLDEN) + second);
    }

    public static long of(String text) {
        int length = text.length();
        long digest = length * GOLDEN;
        int at = 0;
        for (; at + 4 <= length; at += 4) {
            long four = text.charAt(at)
                    | (long) text.charAt(at + 1) << 16
                    | (long) text.charAt(at + 2) << 32
                    | (long) text.charAt(at + 3) << 48;
            digest = scramble(digest ^ four);
        }
        long rest = 0;
        for (; at < length; at++) {
            rest = rest << 16 | text.charAt(at);
        }
        return scramble(digest + GOLDEN ^ rest);
    }

    private static long scramble(long value) {
        long mixed = (value ^ (value >>> 30)) * 0xBF58476D1CE4E5B9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94D049BB133111EBL;
        return mixed ^ (mixed >>> 31);
    }
}
