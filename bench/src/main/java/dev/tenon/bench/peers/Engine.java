package dev.tenon.bench.peers;

import dev.tenon.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What is measured. Each reads its topics at $KAFKA from their start, and writes to $OUT_TOPIC. */
enum Engine {
    TENON,
    FLINK_SQL,
    KAFKA_STREAMS,
    FLINK_HANDWRITTEN,
    FLINK_SQL_ROCKSDB,
    SPARK;

    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    /** Tenon chooses its own heap. */
    ProcessBuilder command(Workload workload, int heapMegabytes) {
        String tables = Workload.file("tables.sql").toString();
        String query = Workload.file(workload + ".sql").toString();
        return switch (this) {
            case TENON -> tenon("run", Workload.file(workload + ".yaml").toString());
            case FLINK_SQL -> peer("flink", heapMegabytes, "FlinkSql", "hashmap", tables, query);
            case FLINK_SQL_ROCKSDB -> peer("flink", heapMegabytes, "FlinkSql", "rocksdb", tables, query);
            case FLINK_HANDWRITTEN -> peer("flink", heapMegabytes, "FlinkHandwritten");
            case KAFKA_STREAMS -> peer("streams", heapMegabytes, "Streams");
            case SPARK -> peer("spark", heapMegabytes, "Spark");
        };
    }

    static ProcessBuilder tenon(String... arguments) {
        ProcessBuilder builder =
                new ProcessBuilder(Project.root().resolve("bin/tenon").toString());
        builder.command().addAll(List.of(arguments));
        builder.environment().keySet().removeAll(List.of("TENON_REDIS", "K_SINK", "TENON_TOKEN"));
        return builder;
    }

    private static ProcessBuilder peer(String module, int heapMegabytes, String main, String... arguments) {
        Path target = Project.root().resolve("bench/peers/" + module + "/target");
        List<String> command = new ArrayList<>(List.of(
                JAVA,
                "-Xms" + heapMegabytes + "m",
                "-Xmx" + heapMegabytes + "m",
                // By default it is the heap's size, and Flink would fail on a small heap for that alone.
                "-XX:MaxDirectMemorySize=1g",
                "-XX:+UseParallelGC",
                "-XX:+ExitOnOutOfMemoryError",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"));
        if (hasHugePagesOnRequest()) {
            command.add("-XX:+UseTransparentHugePages");
        }
        Stream.of(
                        "java.lang",
                        "java.lang.invoke",
                        "java.nio",
                        "java.net",
                        "java.util",
                        "sun.nio.ch",
                        "sun.util.calendar")
                .forEach(name -> command.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
        command.addAll(List.of("-cp", target + "/classes:" + target + "/lib/*", "dev.tenon.peers." + main));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }

    /** As {@code bin/tenon} asks for them, so do the peers. */
    private static boolean hasHugePagesOnRequest() {
        try {
            return Files.readString(Path.of("/sys/kernel/mm/transparent_hugepage/enabled"))
                    .contains("[madvise]");
        } catch (IOException notLinux) {
            return false;
        }
    }

    @Override
    public String toString() {
        return Options.word(this);
    }
}
