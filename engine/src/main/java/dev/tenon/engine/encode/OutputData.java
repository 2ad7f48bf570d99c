package dev.tenon.engine.encode;

/** What an output says: a typed row, or an object that is JSON already. Either can be had in both forms. */
public sealed interface OutputData permits OutputRow, OutputJson {
    OutputRow row();

    /** One JSON object in UTF-8. A row is printed anew at each call. */
    byte[] json();

    /** Appends what {@link #json} gives. */
    void writeJson(JsonBuffer out);

    /** About how many bytes {@link #json} would give. */
    int size();
}
