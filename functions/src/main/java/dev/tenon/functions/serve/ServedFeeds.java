package dev.tenon.functions.serve;

import static java.util.Objects.requireNonNull;

import dev.tenon.connectors.file.FolderFeed;
import dev.tenon.engine.Clock;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Status;
import dev.tenon.engine.run.InputReader;
import dev.tenon.engine.run.Merge;
import dev.tenon.engine.run.Pump;
import dev.tenon.engine.run.ReaderPump;
import dev.tenon.functions.cli.Errors;
import dev.tenon.functions.cli.Failure;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.functions.wiring.Inlet;
import dev.tenon.functions.wiring.Inlets;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Table;
import java.util.ArrayList;
import java.util.List;

/** The feeds that {@code serve} reads by itself, once it is ready. */
final class ServedFeeds {
    private ServedFeeds() {}

    /** Not yet started: one for each endless feed, and one for all the source files that are still to be read. */
    static List<Pump> pumps(Engine engine, Terminal terminal) {
        Pipeline pipeline = engine.pipeline();
        List<Pump> pumps = new ArrayList<>();
        List<InputReader> readers = new ArrayList<>();
        for (Feed feed : pipeline.feeds()) {
            From from = requireNonNull(feed.from());
            if (feed instanceof Table && from instanceof From.File) {
                continue;
            }
            Inlet inlet = Inlets.open(feed, from, terminal);
            if (inlet instanceof Inlet.Pushed pushed) {
                pumps.add(pushed.pump());
            } else if (inlet instanceof Inlet.Read read) {
                Status.FeedStatus stored = engine.status().feed(feed);
                if (stored.ended()) {
                    read.reader().close();
                    terminal.warn("%s: %s was read to its end before, so %s is not read again"
                            .formatted(
                                    pipeline.name(), feed.name(), read.reader().path()));
                } else if (stored.offsets().containsKey(FolderFeed.RUNS.name())) {
                    read.reader().close();
                    throw Failure.failed(
                            "%s: only tenon run knows how far its earlier runs have read %s\n  go on with tenon run --available-now, or start afresh with tenon drop"
                                    .formatted(pipeline.name(), read.reader().path()));
                } else {
                    readers.add(read.reader().after(stored.offsets()));
                }
            }
        }
        if (!readers.isEmpty()) {
            pumps.add(pump(pipeline, readers, terminal));
        }
        return pumps;
    }

    private static Pump pump(Pipeline pipeline, List<InputReader> readers, Terminal terminal) {
        return new ReaderPump(
                new Merge(pipeline, readers, Clock.SYSTEM),
                Clock.SYSTEM,
                refusal -> terminal.warn(pipeline.name() + " waits to read its files: " + Errors.describe(refusal)));
    }
}
