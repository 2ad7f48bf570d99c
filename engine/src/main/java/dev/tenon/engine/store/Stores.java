package dev.tenon.engine.store;

/** A place that holds the state of any number of pipelines. */
public interface Stores extends AutoCloseable {
    Store of(String pipelineName);

    /** Throws a {@link dev.tenon.engine.Refusal} if it cannot be reached, or could drop state. */
    void check();

    @Override
    void close();
}
