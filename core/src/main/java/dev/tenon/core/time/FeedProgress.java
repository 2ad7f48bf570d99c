package dev.tenon.core.time;

import dev.tenon.core.spec.Feed;

/** How far one source or table has got in event time. It sees no rows, only their times, and never goes back. */
public final class FeedProgress {
    /** The greatest event time accepted. */
    public long greatest = Times.BEGINNING;

    /** What the watermark would be with no redelivery window. */
    public long reached = Times.BEGINNING;

    /** The feed's watermark as of the last tick. */
    public long watermark = Times.BEGINNING;

    /** Running time so far; counted only where idleness or a redelivery window needs it. */
    public long runningMicros;

    /** Running time since the feed last had something to deliver. */
    public long quietMicros;

    /** The wall-clock time of the last delivery. */
    public long deliveredAt = Times.BEGINNING;

    public boolean ended;

    /** Values of {@link #reached}, by running time, that are still inside the redelivery window. */
    public final DelayLine recent = new DelayLine();

    public void delivered(long nowMicros) {
        deliveredAt = nowMicros;
        quietMicros = 0;
        ended = false;
    }

    /**
     * Advances the watermark at a tick.
     *
     * @param readUpTo the greatest event time to use: {@link #greatest}, or less while a partition has unread records
     * @param ceiling an upper limit on the watermark for this tick
     * @param runningSince since when, by the wall clock, Tenon has been running and ready for this feed's rows
     */
    public void advance(
            Feed feed, long readUpTo, long ceiling, long runningSince, long nowMicros, long redeliveryMicros) {
        long quietBefore = quietMicros;
        if (feed.idle() != null || redeliveryMicros > 0) {
            runningMicros += Math.max(0, nowMicros - runningSince);
            quietMicros += Math.max(0, nowMicros - Math.max(runningSince, deliveredAt));
        }
        if (readUpTo != Times.BEGINNING) {
            reach(
                    Math.min(ceiling, readUpTo - Times.micros(feed.watermark())),
                    runningMicros - quietMicros,
                    redeliveryMicros);
        }
        if (feed.idle() != null && reached != Times.BEGINNING) {
            long idleFrom = Math.max(quietBefore, Times.micros(feed.idle()));
            reach(Math.min(ceiling, reached + Math.max(0, quietMicros - idleFrom)), runningMicros, redeliveryMicros);
        }
        DelayLine.Sample settled =
                recent.takeRipe(sample -> sample.at() + redeliveryMicros <= runningMicros && sample.value() <= ceiling);
        if (settled != null) {
            watermark = Math.max(watermark, settled.value());
        }
    }

    /** Counts quiet time that no tick saw. The redelivery window does not run in it. */
    public void wasQuietFor(Feed feed, long micros, long ceiling, long redeliveryMicros) {
        if (feed.idle() != null && micros > quietMicros) {
            long idleMicros = micros - Math.max(quietMicros, Times.micros(feed.idle()));
            quietMicros = micros;
            if (reached != Times.BEGINNING) {
                reach(Math.min(ceiling, reached + idleMicros), runningMicros, redeliveryMicros);
            }
        }
    }

    /** Whether it has been quiet for its {@code idle}, and no retry of an earlier row can come any more. */
    public boolean isIdle(Feed feed, long redeliveryMicros) {
        return feed.idle() != null && quietMicros >= Times.micros(feed.idle()) + redeliveryMicros;
    }

    /** Raises an idle feed's watermark, so that it keeps up with the other feeds. */
    public void liftTo(long time) {
        reached = Math.max(reached, time);
        watermark = Math.max(watermark, time);
    }

    /** Whether the feed holds the watermark back. It does not once it has ended, or is idle and has never had a row. */
    public boolean holdsBack(Feed feed, long redeliveryMicros) {
        return !ended && !(greatest == Times.BEGINNING && isIdle(feed, redeliveryMicros));
    }

    private void reach(long time, long atRunningMicros, long redeliveryMicros) {
        if (time > reached) {
            reached = time;
            recent.add(atRunningMicros, time, redeliveryMicros);
        }
    }
}
