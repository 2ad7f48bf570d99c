package dev.tenon.core.spec;

/**
 * Declares the parts of a table's record format that cannot always be detected from the records.
 *
 * @param hasTextDecimals whether a number in a string is digits, and never base64
 */
public record ChangeFormat(RecordKey recordKey, boolean hasTextDecimals) {
    public static final ChangeFormat DETECTED = new ChangeFormat(RecordKey.DETECTED, false);

    /** How a Kafka record's key names its row. */
    public enum RecordKey {
        DETECTED,
        TEXT,
        /** The key is a number as Kafka's serializers write it, or the 16 bytes of a UUID. */
        BINARY,
        /** The key does not identify the row, and is not the database's primary key. */
        IGNORED
    }
}
