package dev.tenon.join.table;

/** When a change happened: by its time, and then by its place in the log. */
public record Moment(long timeMicros, LogPosition position) implements Comparable<Moment> {
    @Override
    public int compareTo(Moment other) {
        return timeMicros != other.timeMicros
                ? Long.compare(timeMicros, other.timeMicros)
                : position.compareTo(other.position);
    }
}
