package dev.tenon.state.header;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.time.FeedProgress;
import dev.tenon.core.time.Times;

/** The header's numbers by which time with no process comes to count as running time, once no event was missed in it. */
public final class DowntimeCredit {
    private static final String MISSED_NOTHING = "missedNothing";

    /** Followed by the name of a feed that had never delivered: since when that is known. */
    private static final String QUIET_SINCE = "quietSince:";

    private DowntimeCredit() {}

    /** For before a sleep. A feed that has never delivered has no other record of when its quiet began. */
    public static void prepare(Header header) {
        header.feeds.forEach((name, feed) -> {
            if (feed.progress.deliveredAt == Times.BEGINNING && header.tickedAt != Times.BEGINNING) {
                header.numbers.putIfAbsent(QUIET_SINCE + name, header.tickedAt - feed.progress.quietMicros);
            }
        });
    }

    /** Notes that no event from before this moment was kept from Tenon. The next tick counts the time. */
    public static void missedNothingUpTo(Header header, long micros) {
        prepare(header);
        header.numbers.merge(MISSED_NOTHING, micros, Math::max);
    }

    /** The beginning of time if that has never been known. */
    public static long missedNothingUpTo(Header header) {
        return header.numbers.getOrDefault(MISSED_NOTHING, Times.BEGINNING);
    }

    /** For how long a feed had been quiet at a moment, if all time counts. */
    public static long quietMicros(Header header, Feed feed, long atMicros) {
        FeedProgress progress = header.feed(feed).progress;
        long since = progress.deliveredAt != Times.BEGINNING
                ? progress.deliveredAt
                : header.numbers.getOrDefault(QUIET_SINCE + feed.name(), countedQuietSince(header, feed, atMicros));
        return Math.max(progress.quietMicros, atMicros - since);
    }

    /** When a feed's quiet began, if only the time counts that has been counted so far. */
    public static long countedQuietSince(Header header, Feed feed, long nowMicros) {
        return (header.tickedAt == Times.BEGINNING ? nowMicros : header.tickedAt)
                - header.feed(feed).progress.quietMicros;
    }
}
