package dev.tenon.functions.wiring;

import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;

/** Opens feeds, for {@code run} and {@code serve} alike. A new kind of {@code from} is one more case in {@link #open}. */
public final class Inlets {
    private Inlets() {}

    /** Nothing is read, and no pump is started, until the caller does so. */
    public static Inlet open(Feed feed, From from) {
        if (from instanceof From.File file) {
            return new Inlet.Read(FileReader.open(feed, file.path()));
        } else if (from instanceof From.Kafka || from instanceof From.Delta) {
            return new Inlet.Subscribed();
        } else if (from instanceof From.CloudEvents) {
            return new Inlet.Posted();
        } else if (from instanceof From.Database) {
            return new Inlet.Captured();
        }
        throw new IllegalStateException("no inlet for " + from.getClass().getSimpleName());
    }
}
