package dev.tenon.cdc;

import dev.tenon.core.spec.TableShape;
import dev.tenon.engine.connector.ExternalResource;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.SourceReader;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.Supplier;

/**
 * All that Tenon does with a live database. It is found as a service, so that no driver and nothing of Debezium is
 * loaded without need. Any method may throw a {@link DatabaseError}.
 */
public interface Databases {
    static Databases load() {
        return ServiceLoader.load(Databases.class, Databases.class.getClassLoader())
                .findFirst()
                .orElseThrow();
    }

    TableShape shape(DatabaseTable table);

    /** Returns up to {@code maxRows} of a table's rows, each as a JSON object. */
    List<String> sample(DatabaseTable table, int maxRows);

    /**
     * Returns what keeps a capture from running, each with the statement that fixes it. It changes nothing.
     *
     * @param checkpoint reads the current checkpoint, which a running replica may advance; empty if it has never run
     */
    List<String> problems(Capture capture, Supplier<Map<String, String>> checkpoint);

    /** Snapshots the tables and then follows the log, whenever it holds the capture's lease. */
    SourceReader reader(Capture capture, ReaderSetup setup);

    /** Lists what the capture has in its database. The checkpoint tells which of those objects this state created. */
    ExternalResource.Leftovers leftovers(Capture capture, Map<String, String> checkpoint);

    /** Removes what the state with this checkpoint has created, and never a replication slot of anyone else's. */
    void remove(Capture capture, Map<String, String> checkpoint);
}
