package dev.tenon.state.header;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.time.FeedProgress;
import dev.tenon.core.time.Times;

/** Lets time in which no process ran count as running time, once it is known that no event was missed in it. */
public final class DowntimeCredit {
    private static final String MISSED_NOTHING = "missedNothing";

    /** Followed by the name of a feed that had never delivered: since when that is known. */
    private static final String QUIET_SINCE = "quietSince:";

    private DowntimeCredit() {}

    /** Records, before a sleep, when each feed that has never delivered went quiet, since nothing else does. */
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

    /** Returns the moment up to which no event was missed, or {@link Times#BEGINNING} if none is known. */
    public static long missedNothingUpTo(Header header) {
        return header.numbers.getOrDefault(MISSED_NOTHING, Times.BEGINNING);
    }

    /** Returns how long a feed had been quiet at a moment, counting downtime too. */
    public static long quietMicros(Header header, Feed feed, long atMicros) {
        FeedProgress progress = header.feed(feed).progress;
        long since = progress.deliveredAt != Times.BEGINNING
                ? progress.deliveredAt
                : header.numbers.getOrDefault(QUIET_SINCE + feed.name(), countedQuietSince(header, feed, atMicros));
        return Math.max(progress.quietMicros, atMicros - since);
    }

    /** Returns when a feed went quiet, using only the time that has been counted so far. */
    public static long countedQuietSince(Header header, Feed feed, long nowMicros) {
        return (header.tickedAt == Times.BEGINNING ? nowMicros : header.tickedAt)
                - header.feed(feed).progress.quietMicros;
    }
}
