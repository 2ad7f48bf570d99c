package dev.tenon.formats.csv;

/** What the search for a header needs to know of the file, which the connector has opened. */
public interface CsvFile {
    /** In lower case, and before any {@code .gz}. */
    String extension();

    /** The error for a file that is no CSV. */
    RuntimeException notCsv(long line, String cause, String fix);

    /** The error for a header that does not fit the feed's columns. */
    RuntimeException wrongHeader(long line, String cause, String fix);
}
