package dev.tenon.cdc;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Prints an INET4 or INET6 as MariaDB does, from the log's bytes, which lack the zeros at their end. */
final class InetText {
    private static final int GROUPS = 8;

    private InetText() {}

    static String ofVersion4(byte[] logged) {
        byte[] bytes = Arrays.copyOf(logged, 4);
        return IntStream.range(0, bytes.length)
                .mapToObj(i -> String.valueOf(Byte.toUnsignedInt(bytes[i])))
                .collect(Collectors.joining("."));
    }

    /** The first of the longest runs of zeros becomes two colons, even a run of one. */
    static String ofVersion6(byte[] logged) {
        byte[] bytes = Arrays.copyOf(logged, 2 * GROUPS);
        int[] groups = IntStream.range(0, GROUPS)
                .map(i -> ByteBuffer.wrap(bytes).getChar(2 * i))
                .toArray();
        int start = 0;
        int longest = 0;
        int run = 0;
        for (int i = 0; i < GROUPS; i++) {
            run = groups[i] == 0 ? run + 1 : 0;
            if (run > longest) {
                longest = run;
                start = i + 1 - run;
            }
        }
        if (start == 0 && (longest == 6 || (longest == 5 && groups[5] == 0xffff))) {
            return (longest == 6 ? "::" : "::ffff:") + ofVersion4(Arrays.copyOfRange(bytes, 12, 16));
        }
        return longest == 0
                ? hex(groups, 0, GROUPS)
                : hex(groups, 0, start) + "::" + hex(groups, start + longest, GROUPS);
    }

    private static String hex(int[] groups, int from, int to) {
        return Arrays.stream(groups, from, to).mapToObj(Integer::toHexString).collect(Collectors.joining(":"));
    }
}
