package dev.tenon.core.time;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A bounded history of a rising value, used to look up what it was a while ago. It may underestimate. */
public final class DelayLine {
    private static final int MAX_SAMPLES = 48;
    private static final int SAMPLES_PER_DELAY = 32;

    /** The value had been reached at that moment. */
    public record Sample(long at, long value) {}

    private final List<Sample> samples = new ArrayList<>();

    /** Returns the samples, oldest first. */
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

    /** Removes the leading samples that pass the test, and returns the last of them, or null if there is none. */
    public @Nullable Sample takeRipe(Predicate<Sample> ripe) {
        Sample last = null;
        while (!samples.isEmpty() && ripe.test(samples.get(0))) {
            last = samples.remove(0);
        }
        return last;
    }
}
