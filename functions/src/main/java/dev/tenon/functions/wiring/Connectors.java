package dev.tenon.functions.wiring;

import dev.tenon.cdc.DatabaseConnector;
import dev.tenon.connectors.kafka.KafkaConnector;
import dev.tenon.connectors.rate.RateConnector;
import dev.tenon.connectors.socket.SocketConnector;
import dev.tenon.delta.DeltaConnector;
import dev.tenon.join.spec.ConnectorSyntax;
import dev.tenon.sql.Kinds;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The connectors of this build, by the names that a pipeline file gives them. */
public final class Connectors {
    private static final Map<String, Supplier<? extends ConnectorSyntax>> REGISTERED = new ConcurrentHashMap<>();

    // These are lambdas because a method reference would load the classes of connectors that no pipeline names.
    static {
        register("delta", () -> new DeltaConnector());
        register("kafka", () -> new KafkaConnector());
        register("mysql", () -> DatabaseConnector.mysql());
        register("postgres", () -> DatabaseConnector.postgres());
        register("rate", () -> new RateConnector());
        register("socket", () -> new SocketConnector());
    }

    private Connectors() {}

    public static void register(String name, Supplier<? extends ConnectorSyntax> connector) {
        REGISTERED.put(name, connector);
    }

    /** For reading pipeline files. */
    public static Kinds kinds() {
        return new Kinds(REGISTERED);
    }
}
