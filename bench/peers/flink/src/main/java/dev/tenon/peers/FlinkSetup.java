package dev.tenon.peers;

import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A local mini-cluster on loopback, with a checkpoint to the working folder every 10 s. One slot costs the least CPU. */
final class FlinkSetup {
    private FlinkSetup() {}

    static StreamExecutionEnvironment environment(String backend) {
        Path state = Path.of("").toAbsolutePath();
        Configuration config = new Configuration();
        config.setString("parallelism.default", "1");
        config.setString("pipeline.object-reuse", "true");
        config.setString("state.backend.type", backend);
        config.setString("state.backend.rocksdb.timer-service.factory", "HEAP");
        config.setString("state.backend.rocksdb.use-bloom-filter", "true");
        config.setString("execution.checkpointing.interval", "10s");
        config.setString("execution.checkpointing.mode", "AT_LEAST_ONCE");
        config.setString("execution.checkpointing.incremental", "" + backend.equals("rocksdb"));
        config.setString(
                "execution.checkpointing.dir",
                state.resolve("checkpoints").toUri().toString());
        config.setString("restart-strategy.type", "none");
        config.setString("io.tmp.dirs", state.toString());
        config.setString("taskmanager.memory.managed.size", "512m");
        for (String key : new String[] {
            "rest.address",
            "rest.bind-address",
            "jobmanager.rpc.address",
            "jobmanager.bind-host",
            "taskmanager.host",
            "taskmanager.bind-host"
        }) {
            config.setString(key, "127.0.0.1");
        }
        config.setString("rest.bind-port", "0");
        return StreamExecutionEnvironment.createLocalEnvironment(config);
    }
}
