package dev.tenon.engine.simulation;

import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;

/** Delivers a scenario's inputs until each is acknowledged: out of order and more than once, as far as a feed allows. */
final class Broker {
    private final Scenario scenario;
    private final Dice dice;
    private final int reorder;
    private final int maxBatch;
    private final int inStepPercent;
    private final Set<Input> acknowledged = Collections.newSetFromMap(new IdentityHashMap<>());

    Broker(Scenario scenario, Dice dice) {
        this.scenario = scenario;
        this.dice = dice;
        this.inStepPercent = dice.oneOf(0, 90, 90);
        this.reorder = dice.oneOf(0, 2, 6);
        this.maxBatch = dice.oneOf(1, 1, 4, 4, 12, 150);
    }

    boolean isEmpty() {
        return scenario.queues.stream().allMatch(queue -> firstOpen(queue) == queue.size());
    }

    void acknowledge(List<Input> batch) {
        acknowledged.addAll(batch);
    }

    /** Events of any feeds, or a run of one partition's records. */
    List<Input> nextBatch() {
        List<Input> batch = new ArrayList<>();
        int size = dice.between(1, maxBatch);
        Set<Input> taken = Collections.newSetFromMap(new IdentityHashMap<>());
        for (int i = 0; i < size; i++) {
            List<Input> queue = dice.percent(inStepPercent) ? furthestBehind() : dice.pick(scenario.queues);
            if (queue.isEmpty()) {
                continue;
            }
            int open = firstOpen(queue);
            if (scenario.fromLog && queue.get(0).feed() instanceof Source) {
                int from = Math.max(0, open - dice.oneOf(0, 0, 0, 3));
                return batch.isEmpty() ? queue.subList(from, Math.min(queue.size(), from + size)) : batch;
            }
            int next = open;
            while (next < queue.size() && (taken.contains(queue.get(next)) || acknowledged.contains(queue.get(next)))) {
                next++;
            }
            int at = dice.percent(12) ? dice.between(0, next) : next + dice.between(0, reorder);
            at = at < queue.size() && mayOvertake(queue, at, open) ? at : open;
            if (at < queue.size()) {
                batch.add(queue.get(at));
                taken.add(queue.get(at));
            }
        }
        return batch;
    }

    Backlog backlog(Source source) {
        Map<String, Long> ends = new TreeMap<>();
        for (List<Input> queue : scenario.queues) {
            if (!queue.isEmpty()
                    && queue.get(queue.size() - 1) instanceof Input.StreamRow last
                    && last.feed().equals(source)
                    && last.origin() instanceof Origin.Offset offset) {
                ends.put(offset.split().name(), offset.offset() + 1);
            }
        }
        return () -> Optional.of(ends);
    }

    /** A snapshot comes in order, and no change is later than its table's watermark allows. */
    private boolean mayOvertake(List<Input> queue, int at, int open) {
        if (at <= open || !(queue.get(at).feed() instanceof Table)) {
            return true;
        }
        OptionalLong overtaken = changeTime(queue.get(open));
        return overtaken.isPresent()
                && changeTime(queue.get(at)).getAsLong() - overtaken.getAsLong() <= scenario.tableDisorder;
    }

    private static OptionalLong changeTime(Input input) {
        TableChange change = ((Input.Change) input).change();
        if (change instanceof TableChange.Upsert upsert && upsert.snapshot() == TableChange.Snapshot.NO) {
            return upsert.time();
        } else if (change instanceof TableChange.Delete delete) {
            return delete.time();
        } else if (change instanceof TableChange.Truncate truncate) {
            return truncate.source().logTime();
        }
        return change instanceof TableChange.Heartbeat beat ? OptionalLong.of(beat.timeMicros()) : OptionalLong.empty();
    }

    /** Feeds that keep in step keep the watermark close behind the rows, where the bounds and lags are put to the test. */
    private List<Input> furthestBehind() {
        return Collections.min(
                scenario.queues, Comparator.comparingDouble(queue -> (firstOpen(queue) + 1.0) / (queue.size() + 1)));
    }

    private int firstOpen(List<Input> queue) {
        int at = 0;
        while (at < queue.size() && acknowledged.contains(queue.get(at))) {
            at++;
        }
        return at;
    }
}
