package dev.tenon.delta;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.Status;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.SinkWriter;
import dev.tenon.engine.connector.SourceReader;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.Consumer;

/**
 * All that Tenon does with Delta tables. It is found as a service, so that nothing of Delta Kernel, Parquet or Hadoop is
 * loaded without need. Any method may throw a {@link DeltaError}.
 */
public interface DeltaTables {
    static DeltaTables load() {
        return ServiceLoader.load(DeltaTables.class, DeltaTables.class.getClassLoader())
                .findFirst()
                .orElseThrow();
    }

    /** Creates one reader for all of a pipeline's Delta feeds, and one for the missed lookups of each table. */
    List<SourceReader> readers(Map<Feed, DeltaFrom> feeds, ReaderSetup setup);

    /** Returns a table's backlog, whose end offsets are those of its newest version at each call. */
    Backlog backlog(String path);

    /**
     * Opens a sink, and creates the table if there is none.
     *
     * @param isTrial whether the state ends with the process, so that nobody else will commit what this sink has taken
     * @param onBroken called when a commit fails
     */
    SinkWriter sink(Target target, boolean isTrial, Consumer<String> warn, Consumer<Throwable> onBroken);

    /** Returns what keeps a feed from being read as it is declared, starting from its stored position. */
    List<String> problems(Feed feed, DeltaFrom from, Status.FeedStatus stored);

    /** Describes the newest version's rows that would stop a table's load: unreadable ones and duplicate keys. */
    List<String> flaws(Table table, String path);

    /** Throws unless the newest version has the feed's columns, with types that it can take. */
    void checkColumns(Feed feed, DeltaFrom from);

    /** What keeps results from being written. It changes nothing. */
    List<String> problems(Target target);

    /** What the states of a pipeline have written to a table; nothing if there is no table. */
    Written written(String path, String writer);

    boolean hasRows(String path);

    /** Gives each row of the newest version as a JSON object, and returns that version. */
    long read(String path, Consumer<byte[]> rows);

    /** The least version from which every commit, and each file that it added, is still there; 0 if nothing is gone. */
    long earliestReplayableVersion(String path);

    /** Deletes every row in one commit, and all that is staged. Does nothing where there is no table. */
    void clear(String path);

    /** Merges, in each partition, the files that are under half of the target size. */
    Compaction compact(String path, long targetBytes);

    /** Commits all that any sink has staged, which is safe once their states are gone. Returns the number of rows. */
    long commitStaged(String path);

    /**
     * A table to write to, and the columns of the rows that go into it.
     *
     * @param writer the pipeline's name, under which batches are staged and their transactions recorded
     * @param input a digest of the files that a run reads, which its commits record
     */
    record Target(String writer, List<Column> columns, DeltaTo to, OptionalLong input) {
        public Target(String writer, List<Column> columns, DeltaTo to) {
            this(writer, columns, to, OptionalLong.empty());
        }

        public Target madeOf(OptionalLong digest) {
            return new Target(writer, columns, to, digest);
        }

        public static Target ofResults(Pipeline pipeline, DeltaTo to) {
            return new Target(
                    pipeline.name(),
                    pipeline.plan().select().stream()
                            .map(column ->
                                    Column.of(column.name(), column.expr().type()))
                            .toList(),
                    to);
        }
    }

    /**
     * What one pipeline has written to a table.
     *
     * @param lastBatches by outbox, the last output batch that is staged or committed
     * @param inputs each {@link Target#input} whose results are committed
     */
    record Written(Map<Long, Long> lastBatches, Set<Long> committedOutboxes, Set<Long> inputs) {}

    /** The result of a compaction: how many files it removed and added, and the table's version after it. */
    record Compaction(int removed, int added, long version) {}
}
