package dev.tenon.engine.simulation;

import dev.tenon.state.Backend;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** Tries to break the promise. {@code make soak-engine SEEDS=n FIRST=m} runs other seeds, or one that failed. */
class SimulationTest {
    private static final long FIRST = Long.getLong("tenon.firstSeed", 1);
    private static final long SEEDS = Long.getLong("tenon.seeds", 2000);

    @Test
    void resultsAreThoseOfTheBatchQueryInMemory() throws SQLException {
        run(Backend.MEMORY, SEEDS);
    }

    @Test
    void resultsAreThoseOfTheBatchQueryOnRedis() throws SQLException {
        run(Backend.REDIS, Math.max(1, SEEDS / 50));
    }

    private static void run(Backend backend, long seeds) throws SQLException {
        try (Oracle oracle = new Oracle()) {
            for (long seed = FIRST; seed < FIRST + seeds; seed++) {
                String query = "";
                try {
                    Dice dice = new Dice(seed);
                    Workload workload = ChainWorkload.draw(dice, oracle);
                    query = workload.yaml();
                    new Simulation(dice, workload, backend).run();
                } catch (RuntimeException | AssertionError failure) {
                    throw new AssertionError(
                            "seed %d failed on %s (make soak-engine SEEDS=1 FIRST=%d)%n%s"
                                    .formatted(seed, backend, seed, query),
                            failure);
                }
            }
        }
    }
}
