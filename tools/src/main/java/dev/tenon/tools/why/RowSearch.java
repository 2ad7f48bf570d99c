package dev.tenon.tools.why;

import dev.tenon.core.operator.Key;
import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Picks the wanted rows of one feed as they are read, and adds near misses to the explanation. */
public final class RowSearch {
    private final Feed feed;
    private final List<RowSelector> wanted;
    private final ExplanationBuilder builder;

    RowSearch(Feed feed, List<RowSelector> wanted, ExplanationBuilder builder) {
        this.feed = feed;
        this.wanted = wanted;
        this.builder = builder;
    }

    /** Whether a source's row is wanted. An unreadable record is wanted if its text mentions a wanted key. */
    public boolean takes(Input input) {
        if (input instanceof Input.StreamRow row) {
            return takes(row.values(), () -> Phrases.name(feed, row.origin()));
        }
        return input instanceof Input.Unreadable bad
                && wanted.stream().anyMatch(each -> each.mentionedIn(bad.raw()).isPresent());
    }

    boolean takes(@Nullable Object[] values, Supplier<String> name) {
        boolean isWanted = false;
        for (RowSelector each : wanted) {
            Key key = each.keyOf(values);
            if (key != null && each.keys().contains(key)) {
                isWanted = true;
            } else if (key != null) {
                Key near = each.near(key);
                if (near != null) {
                    builder.nearMiss(
                            feed.name() + " " + each.words(key),
                            () -> "Near miss: %s has %s, which differs from %s only in %s."
                                    .formatted(
                                            name.get(),
                                            each.words(key),
                                            each.words(near),
                                            KeySimilarity.differences(key, near)));
                }
            }
        }
        return isWanted;
    }
}
