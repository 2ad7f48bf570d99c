package dev.tenon.functions.wiring;

import dev.tenon.engine.run.Pump;

/** How a feed's inputs reach the engine. */
public sealed interface Inlet {
    /** They are posted to {@code serve}. */
    record Posted() implements Inlet {}

    /** They are read with the pipeline's others of their kind, by the pump of {@link KafkaFeeds} or {@link DeltaFeeds}. */
    record Subscribed() implements Inlet {}

    /** They are read to their end. */
    record Read(FileReader reader) implements Inlet {}

    /** They are read with the other tables of their database, by a pump of {@link DatabaseFeeds}. */
    record Captured() implements Inlet {}

    /** They are pushed for as long as the process runs. */
    record Pushed(Pump pump) implements Inlet {}
}
