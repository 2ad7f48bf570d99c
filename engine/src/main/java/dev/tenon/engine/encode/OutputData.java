package dev.tenon.engine.encode;

/** The content of an output, which is a typed row or a ready JSON object. Each can be converted to the other. */
public sealed interface OutputData permits OutputRow, OutputJson {
    OutputRow row();

    /** One JSON object in UTF-8. A row is printed anew at each call. */
    byte[] json();

    /** Appends what {@link #json} gives. */
    void writeJson(JsonBuffer out);

    /** About how many bytes {@link #json} would give. */
    int size();
}
