package dev.tenon.connectors.rate;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Setting;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.engine.connector.PollingReader;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.SourceConnector;
import dev.tenon.engine.connector.SourceReader;
import dev.tenon.state.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The source that generates rows at a fixed rate, configured as {@code rate: {rows-per-second: 10}}. */
public final class RateConnector implements SourceConnector<RateFrom> {
    @Override
    public SourceKind kind() {
        return SourceKind.STREAM;
    }

    @Override
    public From parseFrom(Setting settings) {
        Setting.Keys keys = settings.mapping().allow("rows-per-second");
        return new RateFrom((int) keys.required("rows-per-second", "10").wholeNumber(1, 1_000_000));
    }

    @Override
    public List<SourceReader> readers(Map<Feed, RateFrom> feeds, ReaderSetup setup) {
        List<SourceReader> readers = new ArrayList<>();
        feeds.forEach((feed, rate) ->
                readers.add(PollingReader.of(feed, new RateReader((Source) feed, rate, Clock.SYSTEM), setup)));
        return readers;
    }
}
