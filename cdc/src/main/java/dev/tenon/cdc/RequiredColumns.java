package dev.tenon.cdc;

import dev.tenon.core.spec.Expectation;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says which database columns each feed needs. Without a pipeline, it goes by the declarations alone. */
record RequiredColumns(@Nullable Pipeline pipeline) {
    static final RequiredColumns DECLARED = new RequiredColumns(null);

    /**
     * Returns the columns that a feed's rows must have. A source that takes its columns from the database also declares
     * those that were added after some of its unread rows, so only the columns that the query uses count.
     */
    List<String> required(Feed feed) {
        List<String> declared = ColumnMapping.required(feed);
        if (pipeline == null || feed instanceof Table) {
            return declared;
        }
        List<Integer> used = pipeline.plan().scansOf(feed).stream()
                .flatMap(scan -> scan.projection().stream())
                .toList();
        return ColumnMapping.behind(feed, used).stream()
                .filter(declared::contains)
                .toList();
    }

    /** Reports each column that a feed needs and its table lacks. */
    void check(Feed feed, List<String> columns, Inspection inspection) {
        String table = Capture.nameOf(feed);
        for (String name : ColumnMapping.lacking(required(feed), columns)) {
            inspection.report(
                    Inspection.Kind.ROWS,
                    feed,
                    "%s has no column %s, which %s declares; it has %s\n  correct the name, read another column with {type: T, path: NAME}, or accept NULL with {type: T, optional: true}"
                            .formatted(table, name, feed.name(), String.join(", ", columns)));
        }
    }

    /** Whether a feed needs undeclared columns too, for an archive or for a new-fields expectation. */
    boolean readsAll(Feed feed) {
        return pipeline != null
                && (feed.schema().keepsText()
                        || pipeline.expectations().stream()
                                .anyMatch(each -> each.rule() instanceof Expectation.SameFields
                                        && feed.name().equals(each.source())));
    }

    /** A source's rows are known by their primary key, or else by all their values. */
    boolean readsAllInSnapshot(Feed feed) {
        return !(feed instanceof Table) || readsAll(feed);
    }
}
