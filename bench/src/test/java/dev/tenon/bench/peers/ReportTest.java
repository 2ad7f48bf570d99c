package dev.tenon.bench.peers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.bench.peers.Measurement.Figure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportTest {
    @TempDir
    Path folder;

    @Test
    void aRatioIsOfTheMediansOfTheRightRunsAtTheLargestSize() throws IOException {
        assertThat(rows(
                        speed(Engine.TENON, 1000, 9),
                        speed(Engine.TENON, 2000, 100),
                        speed(Engine.TENON, 2000, 900),
                        speed(Engine.TENON, 2000, 300),
                        speed(Engine.FLINK_SQL, 2000, 100),
                        speed(Engine.FLINK_SQL, 2000, 200),
                        speed(Engine.FLINK_SQL, 2000, 1).withFault("a wrong result")))
                .containsExactly(
                        "| `interval`, events per CPU-second | Flink SQL | 300 | 150 | **2.00** |  | ≥ 3 | 2,000 | 2 |");
    }

    @Test
    void memoryIsAgainstTheLeanestPeerOnTheSmallestHeapThatServedIt() throws IOException {
        assertThat(rows(
                        memory(Engine.TENON, 0, 100),
                        memory(Engine.FLINK_SQL, 256, 700),
                        memory(Engine.KAFKA_STREAMS, 256, 800),
                        memory(Engine.KAFKA_STREAMS, 128, 400),
                        memory(Engine.KAFKA_STREAMS, 64, 200).withFault("results are missing")))
                .singleElement()
                .asString()
                .contains("| Kafka Streams, heap of 128 MB | 100 | 400 | **0.25** |");
    }

    private static Measurement speed(Engine engine, int orders, double perCpuSecond) {
        return new Measurement(Workload.INTERVAL, engine, orders).with(Figure.EVENTS_PER_CPU_SECOND, perCpuSecond);
    }

    private static Measurement memory(Engine engine, int heap, int resident) {
        return new Measurement(Options.MEMORY, engine, 1000)
                .with(Figure.HEAP_MB, heap)
                .with(Figure.RESIDENT_MB, resident);
    }

    private List<String> rows(Measurement... runs) throws IOException {
        Path file = folder.resolve("results.jsonl");
        for (Measurement run : runs) {
            run.appendTo(file);
        }
        List<String> lines = new Report(new Results(Measurement.read(file))).lines();
        return lines.subList(2, lines.size());
    }
}
