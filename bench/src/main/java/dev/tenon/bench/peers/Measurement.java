package dev.tenon.bench.peers;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One run, and one line of the results file. */
record Measurement(
        String workload,
        String engine,
        int orders,
        Map<Figure, Double> figures,
        @Nullable String fault) {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** CPU and memory include Redis's. */
    enum Figure {
        EVENTS_PER_CPU_SECOND,
        /** From when half of the results have come, which leaves out the start and most compiling. */
        WARM_EVENTS_PER_CPU_SECOND,
        CPU_SECONDS,
        REDIS_CPU_SECONDS,
        WALL_SECONDS,
        RESIDENT_MB,
        REDIS_RESIDENT_MB,
        HEAP_MB,
        BYTES_PER_ROW,
        PACED_EVENTS_PER_SECOND,
        MEDIAN_MILLIS,
        P99_MILLIS,
        CORES,
        REPEATED_RESULTS
    }

    Measurement(Object workload, Object engine, int orders) {
        this(workload.toString(), engine.toString(), orders, Map.of(), null);
    }

    Measurement with(Figure figure, double value) {
        Map<Figure, Double> more = new EnumMap<>(Figure.class);
        more.putAll(figures);
        more.put(figure, Math.round(value * 1000) / 1000.0);
        return new Measurement(workload, engine, orders, more, fault);
    }

    Measurement withFault(@Nullable String newFault) {
        return new Measurement(workload, engine, orders, figures, newFault);
    }

    Measurement checkedBy(Checker checker) {
        return with(Figure.REPEATED_RESULTS, checker.repeats())
                .withFault(checker.fault().orElse(null));
    }

    double get(Figure figure) {
        return figures.getOrDefault(figure, Double.NaN);
    }

    void appendTo(Path file) throws IOException {
        Files.writeString(file, JSON.writeValueAsString(this) + "\n", CREATE, APPEND);
    }

    static List<Measurement> read(Path file) throws IOException {
        try (MappingIterator<Measurement> lines =
                JSON.readerFor(Measurement.class).readValues(file.toFile())) {
            return lines.readAll();
        }
    }
}
