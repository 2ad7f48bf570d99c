package dev.tenon.state.header;

import dev.tenon.core.time.Times;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tracks a pipeline's outstanding alarms, and whether the broker delivers them reliably. An alarm is an event that the
 * broker returns after a fixed delay. Alarms are trusted only after one has come back on time, and no longer once one
 * has failed to.
 */
public final class Alarms {
    /** The available delays, shortest first. Each needs a Trigger of its own. */
    public static final List<Duration> DELAYS =
            List.of(Duration.ofMinutes(2), Duration.ofMinutes(8), Duration.ofMinutes(32), Duration.ofMinutes(128));

    public static final Duration SHORTEST = DELAYS.get(0);

    /** How late an alarm may be, and how long the broker may take to accept one. */
    private static final long GRACE_MICROS = 60_000_000;

    /** Allows for the difference between the broker's clock and the store's. */
    private static final long EARLY_MICROS = 5_000_000;

    private static final long FIRST_PAUSE_MICROS = 30_000_000;
    private static final long LONGEST_PAUSE_MICROS = 3_600_000_000L;

    /** Followed by a delay in minutes: when its alarm was sent, and whether the broker has accepted it. */
    private static final String SENT_AT = "alarm:sentAt:";

    private static final String ACCEPTED = "alarm:accepted:";
    private static final String TRUSTED = "alarm:trusted";
    private static final String FAILURES = "alarm:failures";
    private static final String RETRY_AT = "alarm:retryAt";

    /** One alarm; the moment of sending tells it from others of its delay. */
    public record Alarm(Duration delay, long sentAtMicros) {
        long ringsAtMicros() {
            return sentAtMicros + Times.micros(delay);
        }
    }

    /** What a process that may be scaled to zero does now: whether it stays up, and which alarm it sends, if any. */
    public record Plan(boolean staysUp, @Nullable Duration alarm) {}

    private final Header header;
    private final Map<String, Long> numbers;
    private final long now;

    /** Reads the alarms from a header, and records those that are overdue as failed. */
    public Alarms(Header header, long nowMicros) {
        this.header = header;
        this.numbers = header.numbers;
        this.now = nowMicros;
        for (Duration delay : DELAYS) {
            Alarm alarm = out(delay);
            if (alarm != null) {
                long limit = (isAccepted(delay) ? alarm.ringsAtMicros() : alarm.sentAtMicros()) + GRACE_MICROS;
                if (now > limit) {
                    fail(delay, limit);
                }
            }
        }
    }

    public boolean areTrusted() {
        return numbers.containsKey(TRUSTED);
    }

    /**
     * Decides whether to stay up and which alarm to send. None is sent while an outstanding alarm will ring in time, so
     * each delay has at most one outstanding.
     *
     * @param dueMicros when a process must next be running; {@link Times#END} for never
     * @param needsProof whether that moment depends on downtime that counts only once an alarm has come back
     */
    public Plan plan(long dueMicros, boolean needsProof) {
        if (dueMicros == Times.END) {
            return new Plan(false, null);
        }
        Duration longest = null;
        for (Duration delay : DELAYS) {
            longest = now + Times.micros(delay) <= dueMicros ? delay : longest;
        }
        if (areTrusted() && ringsBy(dueMicros)) {
            return new Plan(false, null);
        } else if (areTrusted() && longest != null) {
            // An outstanding alarm of that delay is either not accepted yet or overdue.
            return out(longest) == null ? new Plan(false, longest) : new Plan(true, null);
        }
        boolean tries = (longest != null || needsProof) && out(SHORTEST) == null && now >= header.number(RETRY_AT);
        return new Plan(true, tries ? SHORTEST : null);
    }

    /** Records an alarm that is about to be sent. Returns empty if one of that delay is already outstanding. */
    public Optional<Alarm> begin(Duration delay) {
        if (out(delay) != null) {
            return Optional.empty();
        }
        DowntimeCredit.prepare(header);
        numbers.put(SENT_AT + delay.toMinutes(), now);
        return Optional.of(new Alarm(delay, now));
    }

    public void sent(Alarm alarm, boolean isAccepted) {
        if (!alarm.equals(out(alarm.delay()))) {
            return;
        }
        if (isAccepted) {
            numbers.put(ACCEPTED + alarm.delay().toMinutes(), 1L);
        } else {
            fail(alarm.delay(), now);
        }
    }

    /** Records that an alarm has come back. A duplicate, early or late alarm is ignored. */
    public void rang(Alarm alarm) {
        if (alarm.equals(out(alarm.delay()))
                && isAccepted(alarm.delay())
                && now >= alarm.ringsAtMicros() - EARLY_MICROS) {
            remove(alarm.delay());
            numbers.put(TRUSTED, 1L);
            numbers.remove(FAILURES);
            numbers.remove(RETRY_AT);
            DowntimeCredit.missedNothingUpTo(header, now);
        }
    }

    private boolean ringsBy(long micros) {
        return DELAYS.stream().anyMatch(delay -> {
            Alarm alarm = out(delay);
            return alarm != null && isAccepted(delay) && alarm.ringsAtMicros() <= micros && alarm.ringsAtMicros() > now;
        });
    }

    private @Nullable Alarm out(Duration delay) {
        Long sentAt = numbers.get(SENT_AT + delay.toMinutes());
        return sentAt == null ? null : new Alarm(delay, sentAt);
    }

    private boolean isAccepted(Duration delay) {
        return numbers.containsKey(ACCEPTED + delay.toMinutes());
    }

    /** Records a failed alarm. The pause before the next try doubles, since other Triggers may see every alarm. */
    private void fail(Duration delay, long atMicros) {
        remove(delay);
        numbers.remove(TRUSTED);
        long pause = Math.min(LONGEST_PAUSE_MICROS, FIRST_PAUSE_MICROS << Math.min(10, header.number(FAILURES)));
        numbers.put(RETRY_AT, atMicros + pause);
        header.count(FAILURES, 1);
    }

    private void remove(Duration delay) {
        numbers.remove(SENT_AT + delay.toMinutes());
        numbers.remove(ACCEPTED + delay.toMinutes());
    }
}
