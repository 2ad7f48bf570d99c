package dev.tenon.core.spec;

/** A source that knows its own columns and primary key, so that a pipeline file may leave them out. */
public interface CatalogTable extends From {
    String qualifiedName();

    /** Connects to the source, and reads the table's columns and primary key. */
    TableShape shape();

    /** The statement that makes a column its primary key. */
    String addKeyStatement(String column);
}
