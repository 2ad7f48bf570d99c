package dev.tenon.tools.why;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.Input;
import dev.tenon.engine.Status;
import dev.tenon.engine.archive.ArchiveRecord;
import dev.tenon.engine.archive.ArchiveRestorer;
import dev.tenon.tools.archive.Archive;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;

/**
 * Reads the input history from a running pipeline's archive, whose records say whether each row was accepted, late or
 * rejected.
 */
final class ArchiveInputHistory implements InputHistory {
    private final Archive archive;
    private final Status status;
    private final Set<String> remarks = new LinkedHashSet<>();

    /**
     * Creates the history. The status must have been taken before the archive is read, because their counts are
     * compared.
     */
    ArchiveInputHistory(Archive archive, Status status) {
        this.archive = archive;
        this.status = status;
    }

    @Override
    public void rows(Source source, RowSearch search, Consumer<RecordedRow> found) {
        read(source, (record, input) -> {
            if (search.takes(input)) {
                boolean isOfFile =
                        record.offset() != null && record.offset().split().judgesOwnLateness();
                found.accept(new RecordedRow(
                        input,
                        record.origin(),
                        record.watermarkMicros(),
                        record.reason(),
                        isOfFile ? OptionalLong.empty() : OptionalLong.of(record.arrivedMicros())));
            }
        });
    }

    @Override
    public void changes(Table table, ObjLongConsumer<Input> changes) {
        read(table, (record, input) -> changes.accept(input, record.arrivedMicros()));
    }

    @Override
    public boolean isWhole() {
        return remarks.isEmpty();
    }

    @Override
    public List<String> remarks() {
        return List.copyOf(remarks);
    }

    private void read(Feed feed, BiConsumer<ArchiveRecord, Input> inputs) {
        ArchiveRestorer restorer = new ArchiveRestorer(feed);
        LongSummaryStatistics arrivals = new LongSummaryStatistics();
        archive.read(record -> {
            if (record.source().equals(feed.name())) {
                arrivals.accept(record.arrivedMicros());
                inputs.accept(record, restorer.restore(asItWasRead(record), record.origin()));
            }
        });
        Status.FeedStatus counts = status.feed(feed);
        long came = counts.received() - counts.duplicate();
        if (arrivals.getCount() < came) {
            remarks.add(String.format(
                    Locale.ROOT,
                    "The archive, %s, has %,d of the %,d rows that have come to %s%s. Of the others, only those in the state can be known, and a partner may be among the rest.",
                    archive,
                    arrivals.getCount(),
                    came,
                    feed.name(),
                    arrivals.getCount() == 0 ? "" : "; its oldest arrived at " + Phrases.time(arrivals.getMin())));
        }
    }

    /** Drops the record's raw text, which would otherwise be decoded again with columns that may have changed since. */
    private static ArchiveRecord asItWasRead(ArchiveRecord record) {
        return record.row() == null
                ? record
                : new ArchiveRecord(
                        record.source(),
                        record.origin(),
                        record.arrivedMicros(),
                        record.verdict(),
                        record.timeMicros(),
                        record.watermarkMicros(),
                        record.reason(),
                        record.row(),
                        record.change(),
                        null);
    }
}
