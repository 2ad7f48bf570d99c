package dev.tenon.engine.decode;

/**
 * One record as its format gives it, before a {@link RowDecoder} has converted its fields to columns. JSON is parsed
 * while it is converted, since most events are JSON; every other format makes a {@link TypedRecord}.
 */
public sealed interface RawRecord permits JsonRecord, TypedRecord {
    /**
     * The fields at the top. An object among them is a {@code RawRecord}, and an array may lack its items.
     *
     * @throws BadRow unless the record is one object
     */
    TypedRecord outline(Json json) throws BadRow;

    /** What a report or an archive shows: the bytes that came, or for a typed record JSON that is printed now. */
    byte[] text();

    /** About how many bytes it keeps in memory. */
    long size();
}
