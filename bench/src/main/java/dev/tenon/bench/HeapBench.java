package dev.tenon.bench;

import java.io.IOException;

/** {@code make bench-heap}: memory follows the join's bound, not the size of the files. */
public final class HeapBench {
    private HeapBench() {}

    public static void main(String[] arguments) throws IOException {
        Workload workload = Workload.generate(Integer.parseInt(arguments[0]));
        String heap = arguments[1];
        Runner runner = new Runner(workload, "-Xms" + heap + " -Xmx" + heap);
        Table.heading(workload);
        Table.row("in memory, heap " + heap, workload, runner.inMemory(Query.JOIN));
        Table.row("on Redis, heap " + heap, workload, runner.onRedis(Query.JOIN));
    }
}
