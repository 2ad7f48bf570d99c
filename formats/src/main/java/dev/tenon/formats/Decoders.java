package dev.tenon.formats;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.SourceDecoder;
import dev.tenon.formats.debezium.ChangeDecoder;
import dev.tenon.formats.debezium.EnvelopeDecoder;

/** Chooses the decoder for a feed. */
public final class Decoders {
    private Decoders() {}

    /** Returns a decoder of a source's rows, bare or in envelopes, or of a table's change events or plain rows. */
    public static FeedDecoder of(Feed feed) {
        if (feed instanceof Table table) {
            return new ChangeDecoder(table);
        }
        return feed.comesFrom(SourceKind.VERSIONED_TABLE)
                ? new SourceDecoder((Source) feed)
                : new EnvelopeDecoder((Source) feed);
    }
}
