package dev.tenon.bench.peers;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The variables of {@code make bench-peers}. */
record Options(List<String> workloads, List<Engine> engines, int orders, int runs, Path results) {
    static final String HTTP = "http";
    static final String MEMORY = "memory";
    static final String BYTES = "bytes";
    static final String QUIET = "quiet";

    static Options parse(String... arguments) {
        List<String> workloads = Stream.concat(
                        Stream.of(Workload.values()).map(Options::word), Stream.of(HTTP, MEMORY, BYTES, QUIET))
                .toList();
        return new Options(
                choose("WORKLOADS", arguments[0], workloads),
                choose("ENGINES", arguments[1], List.of(Engine.values())),
                count("ORDERS", arguments[2], 1000),
                count("RUNS", arguments[3], 1),
                Path.of(arguments[4]).toAbsolutePath());
    }

    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Where a run's output goes, beside the results. */
    Path log(String workload, Object engine) {
        return results.resolveSibling(workload + "." + engine + ".log");
    }

    static <T> List<T> choose(String variable, String words, List<T> known) {
        return Stream.of(words.strip().split("[ ,]+"))
                .map(word -> known.stream()
                        .filter(choice -> choice.toString().equals(word))
                        .findFirst()
                        .orElseThrow(() -> new IllegalArgumentException(
                                "%s names \"%s\"; choose from %s".formatted(variable, word, known))))
                .toList();
    }

    static int count(String variable, String digits, int least) {
        if (!digits.matches("\\d{1,8}") || Integer.parseInt(digits) < least) {
            throw new IllegalArgumentException(
                    "%s is \"%s\"; give a whole number from %d to 99999999".formatted(variable, digits, least));
        }
        return Integer.parseInt(digits);
    }
}
