package dev.tenon.core.spec;

/**
 * What a table's records cannot always show about how they are written.
 *
 * @param hasTextDecimals whether a number in a string is digits, and never base64
 */
public record ChangeFormat(RecordKey recordKey, boolean hasTextDecimals) {
    public static final ChangeFormat DETECTED = new ChangeFormat(RecordKey.DETECTED, false);

    /** How a Kafka record's key names its row. */
    public enum RecordKey {
        DETECTED,
        TEXT,
        /** As Kafka's serializers write numbers, or a UUID's 16 bytes. */
        BINARY,
        /** It does not name the row, and is not the database's primary key. */
        IGNORED
    }
}
