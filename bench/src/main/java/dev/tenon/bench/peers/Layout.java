package dev.tenon.bench.peers;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code 16x4} is a pipeline with 16 shards and 4 replicas; {@code 4of16x1} is four pipelines with one replica each. */
record Layout(int pipelines, int shards, int replicas) {
    private static final Pattern WORD = Pattern.compile("(?:([1-9])of)?([1-9]\\d?)x([1-9])");

    static Layout parse(String word) {
        Matcher parts = WORD.matcher(word);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "LAYOUTS names \"%s\"; give SHARDSxREPLICAS or PIPELINESofSHARDSxREPLICAS, as in '1x1 16x4 4of16x1'"
                            .formatted(word));
        }
        return new Layout(
                parts.group(1) == null ? 1 : Integer.parseInt(parts.group(1)),
                Integer.parseInt(parts.group(2)),
                Integer.parseInt(parts.group(3)));
    }

    @Override
    public String toString() {
        return (pipelines == 1 ? "" : pipelines + "of") + shards + "x" + replicas;
    }
}
