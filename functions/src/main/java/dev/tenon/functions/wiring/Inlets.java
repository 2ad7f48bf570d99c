package dev.tenon.functions.wiring;

import dev.tenon.connectors.learning.RateRows;
import dev.tenon.connectors.learning.SocketRows;
import dev.tenon.engine.Clock;
import dev.tenon.engine.decode.Limits;
import dev.tenon.engine.run.Batches;
import dev.tenon.engine.run.ReaderPump;
import dev.tenon.functions.cli.Errors;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Source;

/** Opens feeds, for {@code run} and {@code serve} alike. A new kind of {@code from} is one more case in {@link #open}. */
public final class Inlets {
    private Inlets() {}

    /** Nothing is read, and no pump is started, until the caller does so. */
    public static Inlet open(Feed feed, From from, Terminal terminal) {
        if (from instanceof From.File file) {
            return open(feed, file);
        } else if (from instanceof From.Kafka || from instanceof From.Delta) {
            return new Inlet.Subscribed();
        } else if (from instanceof From.CloudEvents) {
            return new Inlet.Posted();
        } else if (from instanceof From.Database) {
            return new Inlet.Captured();
        } else if (from instanceof From.Socket socket) {
            Limits limits = Limits.from(terminal.environment());
            return pushed(feed, new SocketRows((Source) feed, socket, limits, Clock.SYSTEM, terminal::warn), terminal);
        } else if (from instanceof From.Rate rate) {
            return pushed(feed, new RateRows((Source) feed, rate, Clock.SYSTEM), terminal);
        }
        throw new IllegalStateException("no inlet for " + from.getClass().getSimpleName());
    }

    public static Inlet open(Feed feed, From.File file) {
        return new Inlet.Read(FileReader.open(feed, file.path()));
    }

    private static Inlet pushed(Feed feed, Batches rows, Terminal terminal) {
        return new Inlet.Pushed(new ReaderPump(
                rows, Clock.SYSTEM, refusal -> terminal.warn(feed.name() + " waits: " + Errors.describe(refusal))));
    }
}
