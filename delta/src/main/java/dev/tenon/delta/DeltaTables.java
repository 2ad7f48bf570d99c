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

    /** One that follows all of a pipeline's Delta feeds in step, and one for the lookups that miss in each table. */
    List<SourceReader> readers(Map<Feed, DeltaFrom> feeds, ReaderSetup setup);

    /** Where a table ends at each call. A feed has been read that far once its offsets have reached these. */
    Backlog backlog(String path);

    /**
     * Makes the table if there is none.
     *
     * @param isTrial the state ends with the process, so that nobody else will commit what this sink has taken
     * @param onBroken told when a commit fails
     */
    SinkWriter sink(Target target, boolean isTrial, Consumer<String> warn, Consumer<Throwable> onBroken);

    /** What keeps a feed from being read as it is declared, on from what a state has of it. */
    List<String> problems(Feed feed, DeltaFrom from, Status.FeedStatus stored);

    /** The rows of the newest version at which a table's load would stop: one that cannot be read, or two with one key. */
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
     * A table, and the fields of the JSON objects that go into it.
     *
     * @param writer a pipeline's name, under which pages are staged and their transactions kept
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
     * What a table has of one pipeline.
     *
     * @param lastBatches by outbox, the last page that is staged or committed
     * @param inputs each {@link Target#input} of which results are committed
     */
    record Written(Map<Long, Long> lastBatches, Set<Long> committedOutboxes, Set<Long> inputs) {}

    /** So many files were replaced by so many, in this version. */
    record Compaction(int removed, int added, long version) {}
}
