package dev.tenon.engine;

import dev.tenon.core.value.MessageDigests;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A marker event that a pipeline posts to the Knative Broker that its events come from, and that comes back behind
 * those events. All its fields are encoded in its CloudEvent id.
 *
 * @param number distinguishes it from the marks sent with it; for a barrier's mark, this is its partition
 * @param key its {@code partitionkey}
 * @param check a hash that ties the mark to one state, since anyone can post to a Broker
 */
public record BrokerMark(Kind kind, long sentAtMicros, int number, String key, String check) {
    private static final int CHECK_BYTES = 12;
    private static final Pattern ID =
            Pattern.compile("(BARRIER|COUNT|ORDER)-(-?\\d{1,18})-(\\d{1,9})-(\\w{1,20})-([0-9a-f]{24})");

    /** The purpose of a mark. */
    public enum Kind {
        /** Shows that a partition has been delivered up to this mark. */
        BARRIER,
        /** Helps to count the partitions. */
        COUNT,
        /** Tests whether the Trigger is ordered. */
        ORDER
    }

    /** The partition and offset of a mark, as the Kafka broker reports them. */
    public record Position(int partition, long offset) {}

    /** Makes a mark of the state that has this incarnation. */
    public static BrokerMark of(long incarnation, Kind kind, long sentAtMicros, int number, String key) {
        String text = incarnation + " " + kind + " " + sentAtMicros + " " + number + " " + key;
        String check = MessageDigests.hex("SHA-256", text).substring(0, 2 * CHECK_BYTES);
        return new BrokerMark(kind, sentAtMicros, number, key, check);
    }

    /** Empty for an id that is not a mark's. */
    public static Optional<BrokerMark> parse(String id) {
        Matcher parts = ID.matcher(id);
        if (!parts.matches()) {
            return Optional.empty();
        }
        long sentAt = Long.parseLong(parts.group(2));
        int number = Integer.parseInt(parts.group(3));
        return Optional.of(
                new BrokerMark(Kind.valueOf(parts.group(1)), sentAt, number, parts.group(4), parts.group(5)));
    }

    public String id() {
        return kind + "-" + sentAtMicros + "-" + number + "-" + key + "-" + check;
    }

    /** False for a forged mark, and for one of another state with the same name. */
    public boolean isOf(long incarnation) {
        return equals(of(incarnation, kind, sentAtMicros, number, key));
    }
}
