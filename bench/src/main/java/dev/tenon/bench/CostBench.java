package dev.tenon.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** {@code make bench}: what the join costs, beside the same program only parsing and printing the same files. */
public final class CostBench {
    private CostBench() {}

    public static void main(String[] arguments) throws IOException {
        Workload workload = Workload.generate(Integer.parseInt(arguments[0]));
        int runs = Integer.parseInt(arguments[1]);
        Runner runner = new Runner(workload);
        Runner oneOrder = new Runner(Workload.generate(1));
        Table.heading(workload);

        List<Cost> parsing = new ArrayList<>();
        List<Cost> inMemory = new ArrayList<>();
        List<Cost> onRedis = new ArrayList<>();
        // Turn by turn, so that a busy spell on the machine falls on all three.
        for (int run = 0; run < runs; run++) {
            // Two processes parse what one joins, so one start-up is taken off.
            parsing.add(runner.inMemory(Query.ORDERS)
                    .plus(runner.inMemory(Query.PAYMENTS))
                    .minus(oneOrder.inMemory(Query.ORDERS)));
            inMemory.add(runner.inMemory(Query.JOIN));
            onRedis.add(runner.onRedis(Query.JOIN));
        }
        Table.row("parse and print only", workload, median(parsing));
        Table.row("left join in memory", workload, median(inMemory));
        Table.row("left join on Redis", workload, median(onRedis));
        Table.say(
                "%nEach row is the median of %d. On Redis, the join runs at 1/%.1f of the parsing rate (goal: 1/6 or better).",
                runs, median(onRedis).cpuSeconds() / median(parsing).cpuSeconds());

        StateSize size = StateSize.measure(workload.orders());
        Table.say(
                "Redis holds %,d buffered rows in %,d bytes: %.0f bytes a row (goal: 150 or less).",
                size.rows(), size.bytes(), size.bytesPerRow());
    }

    private static Cost median(List<Cost> costs) {
        return costs.stream()
                .sorted(Comparator.comparingDouble(Cost::cpuSeconds))
                .toList()
                .get(costs.size() / 2);
    }
}
