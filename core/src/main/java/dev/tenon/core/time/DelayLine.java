package dev.tenon.core.time;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A short record of how a rising value rose, to learn later what it was a while ago. It errs towards less. */
public final class DelayLine {
    private static final int MAX_SAMPLES = 48;
    private static final int SAMPLES_PER_DELAY = 32;

    /** The value had been reached at that moment. */
    public record Sample(long at, long value) {}

    private final List<Sample> samples = new ArrayList<>();

    /** Oldest first. */
    public List<Sample> samples() {
        return samples;
    }

    public void add(long at, long value, long delayMicros) {
        int size = samples.size();
        if (size >= MAX_SAMPLES
                || (size >= 2
                        && samples.get(size - 1).at() - samples.get(size - 2).at() < delayMicros / SAMPLES_PER_DELAY)) {
            samples.remove(size - 1);
        }
        samples.add(new Sample(at, value));
    }

    /** Removes the samples at the front that are ripe, and gives the last of them. */
    public @Nullable Sample takeRipe(Predicate<Sample> ripe) {
        Sample last = null;
        while (!samples.isEmpty() && ripe.test(samples.get(0))) {
            last = samples.remove(0);
        }
        return last;
    }
}
