package dev.tenon.bench.peers;

import dev.tenon.bench.Usage;
import dev.tenon.bench.peers.Measurement.Figure;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The runs of a results file that gave the right results. Of each workload, only those of its largest size count. */
final class Results {
    private final List<Measurement> right;

    Results(List<Measurement> all) {
        right = all.stream().filter(run -> run.fault() == null).toList();
    }

    int orders(Object workload) {
        return right.stream()
                .filter(run -> run.workload().equals(workload.toString()))
                .mapToInt(Measurement::orders)
                .max()
                .orElse(0);
    }

    Runs of(Object workload, Object engine) {
        return of(workload, engine, orders(workload));
    }

    Runs of(Object workload, Object engine, int orders) {
        return new Runs(right.stream()
                .filter(run -> run.workload().equals(workload.toString())
                        && run.engine().equals(engine.toString())
                        && run.orders() == orders)
                .toList());
    }

    /** A peer's runs on the smallest heap that it did not fail on, or slow down on. */
    Runs leanest(Engine peer) {
        List<Measurement> runs = of(Options.MEMORY, peer).runs();
        Optional<Double> heap =
                runs.stream().map(run -> run.get(Figure.HEAP_MB)).min(Comparator.naturalOrder());
        return new Runs(runs.stream()
                .filter(run -> heap.equals(Optional.of(run.get(Figure.HEAP_MB))))
                .toList());
    }

    /** Like runs of one engine. */
    record Runs(List<Measurement> runs) {
        /** NaN without runs; of an even number, the mean of the middle two. */
        double median(Figure figure) {
            return runs.isEmpty()
                    ? Double.NaN
                    : (Usage.median(runs, run -> run.get(figure)) - Usage.median(runs, run -> -run.get(figure))) / 2;
        }

        boolean exist() {
            return !runs.isEmpty();
        }
    }
}
