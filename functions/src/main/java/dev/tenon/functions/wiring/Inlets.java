package dev.tenon.functions.wiring;

import dev.tenon.cdc.DatabaseTable;
import dev.tenon.connectors.kafka.KafkaFrom;
import dev.tenon.connectors.rate.RateFrom;
import dev.tenon.connectors.rate.RateReader;
import dev.tenon.connectors.socket.SocketFrom;
import dev.tenon.connectors.socket.SocketReader;
import dev.tenon.delta.DeltaFrom;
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
        } else if (from instanceof KafkaFrom || from instanceof DeltaFrom) {
            return new Inlet.Subscribed();
        } else if (from instanceof From.CloudEvents) {
            return new Inlet.Posted();
        } else if (from instanceof DatabaseTable) {
            return new Inlet.Captured();
        } else if (from instanceof SocketFrom socket) {
            Limits limits = Limits.from(terminal.environment());
            return pushed(
                    feed, new SocketReader((Source) feed, socket, limits, Clock.SYSTEM, terminal::warn), terminal);
        } else if (from instanceof RateFrom rate) {
            return pushed(feed, new RateReader((Source) feed, rate, Clock.SYSTEM), terminal);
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
