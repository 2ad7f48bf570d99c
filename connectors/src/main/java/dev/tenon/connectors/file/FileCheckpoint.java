package dev.tenon.connectors.file;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How far a file has been read, with what is needed to recognise the file again.
 *
 * @param split the split name in its rows' ids, which stays the same when the file is renamed
 * @param checksum the checksum of its first {@code bytes} bytes
 * @param greatestMicros the greatest event time before {@code nextLine}
 * @param isWhole whether all of those bytes have been read
 */
record FileCheckpoint(
        String split,
        String identity,
        long bytes,
        long modifiedMillis,
        long checksum,
        long nextLine,
        long greatestMicros,
        boolean isWhole) {
    private static final String FORMAT = "1";

    static FileCheckpoint parse(String file, String encoded) {
        String[] fields = encoded.split("\0", -1);
        if (!fields[0].equals(FORMAT)) {
            throw new FileError(file, "its position was stored by a later release of Tenon", "use that one");
        }
        return new FileCheckpoint(
                fields[1],
                fields[2],
                Long.parseLong(fields[3]),
                Long.parseLong(fields[4]),
                Long.parseLong(fields[5]),
                Long.parseLong(fields[6]),
                Long.parseLong(fields[7]),
                fields[8].equals("1"));
    }

    String encoded() {
        return Stream.of(
                        FORMAT,
                        split,
                        identity,
                        bytes,
                        modifiedMillis,
                        checksum,
                        nextLine,
                        greatestMicros,
                        isWhole ? 1 : 0)
                .map(String::valueOf)
                .collect(Collectors.joining("\0"));
    }

    FileCheckpoint at(long line, long micros, boolean whole) {
        long next = Math.max(nextLine, line);
        long greatest = Math.max(greatestMicros, micros);
        return new FileCheckpoint(split, identity, bytes, modifiedMillis, checksum, next, greatest, whole);
    }

    boolean isOf(FileSet.Member file) {
        return bytes == file.bytes() && modifiedMillis == file.modifiedMillis() && identity.equals(file.identity());
    }
}
