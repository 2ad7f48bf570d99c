package dev.tenon.peers;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** Runs files of Flink SQL. Arguments: the state backend, hashmap or rocksdb; then the files. */
public final class FlinkSql {
    private FlinkSql() {}

    public static void main(String[] args) throws Exception {
        TableEnvironment tables = StreamTableEnvironment.create(FlinkSetup.environment(args[0]));
        tables.getConfig().set("table.local-time-zone", "UTC");
        for (String file : List.of(args).subList(1, args.length)) {
            String script = Files.readString(Path.of(file))
                    .replace("${KAFKA}", System.getenv("KAFKA"))
                    .replace("${OUT_TOPIC}", System.getenv("OUT_TOPIC"));
            for (String statement : script.split(";\n", -1)) {
                if (!statement.isBlank()) {
                    tables.executeSql(statement).await();
                }
            }
        }
    }
}
