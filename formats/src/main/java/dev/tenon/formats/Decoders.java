package dev.tenon.formats;

import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.SourceDecoder;
import dev.tenon.formats.debezium.ChangeDecoder;
import dev.tenon.formats.debezium.EnvelopeDecoder;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Source;
import dev.tenon.join.spec.SourceKind;
import dev.tenon.join.spec.Table;

/** Chooses the decoder for a feed. */
public final class Decoders {
    private Decoders() {}

    /** Rows, bare or in envelopes, for a source; change events or plain rows for a table. */
    public static FeedDecoder of(Feed feed) {
        if (feed instanceof Table table) {
            return new ChangeDecoder(table);
        }
        return feed.comesFrom(SourceKind.VERSIONED_TABLE)
                ? new SourceDecoder((Source) feed)
                : new EnvelopeDecoder((Source) feed);
    }
}
