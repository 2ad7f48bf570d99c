package dev.tenon.formats.csv;

/** What the search for a header needs to know of the file, which the connector has opened. */
public interface CsvFile {
    /** Returns the file's extension in lower case, ignoring any {@code .gz}. */
    String extension();

    /** The error for a file that is no CSV. */
    RuntimeException notCsv(long line, String cause, String fix);

    /** The error for a header that does not fit the feed's columns. */
    RuntimeException wrongHeader(long line, String cause, String fix);
}
