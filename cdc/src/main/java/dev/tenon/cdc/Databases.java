package dev.tenon.cdc;

import dev.tenon.engine.run.Pump;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.TableShape;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.Consumer;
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

    TableShape shape(From.Database table);

    /** Up to so many of a table's rows, each as a JSON object. */
    List<String> sample(From.Database table, int maxRows);

    /**
     * What keeps a capture from running, each with the statement that fixes it. It changes nothing.
     *
     * @param notes those of its lease as they are now, since a replica may be reading on; none if it has never run
     */
    List<String> problems(Capture capture, Supplier<Map<String, String>> notes);

    /** Snapshots the tables and then follows the log, whenever it holds the capture's lease. */
    Pump pump(Capture capture, Mode mode, Consumer<String> warn);

    /** What the capture has in its database. The notes tell what of that this state has made. */
    Leftovers leftovers(Capture capture, Map<String, String> notes);

    /** Removes what the state with these notes has made, and no slot of anyone else's. */
    void remove(Capture capture, Map<String, String> notes);

    /**
     * What a capture has in its database.
     *
     * @param own what {@link #remove} removes, such as {@code the replication slot tenon_orders_1a2b3c}
     * @param foreign for what has the capture's name and was made by another state, the statements that remove it
     */
    record Leftovers(List<String> own, List<String> foreign) {}

    /**
     * How a pump behaves at its start and end.
     *
     * @param isTrial the state ends with the process, so the slot does too
     * @param waitsAtStart a database that is out of reach at the start is waited for, as it is later
     */
    record Mode(boolean isTrial, boolean waitsAtStart) {}
}
