package dev.tenon.state.keyed;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.table.VersionTree;
import dev.tenon.state.Store;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.codec.HistoryCodec;
import dev.tenon.state.codec.RowLayout;
import dev.tenon.state.header.TableStorage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The pages of one table's long histories, as one transaction reads and changes them. */
final class VersionPages implements VersionTree.Pages {
    private static final int PAGES_IN_A_READ = 256;
    private static final int PAGE_WEIGHT = 1024;

    private final String table;
    private final String map;
    private final RowLayout layout;
    private final Map<Long, VersionTree.Node> nodes = new HashMap<>();

    /** The stored size of each page that was read, or zero for a new page. */
    private final Map<Long, Integer> storedBytes = new HashMap<>();

    private final Set<Long> dirty = new LinkedHashSet<>();
    private final Set<Long> removed = new LinkedHashSet<>();
    private TableStorage storage = new TableStorage();
    private @Nullable StateTransaction transaction;

    VersionPages(String table, RowLayout layout) {
        this.table = table;
        this.map = "versions:" + table;
        this.layout = layout;
    }

    void use(StateTransaction current, TableStorage currentStorage) {
        transaction = current;
        storage = currentStorage;
    }

    /** A root, and the time of the version that will be asked of it. */
    record Descent(VersionTree.Branch from, long timeMicros) {}

    /** Fetches the pages on the way to these versions, with one round trip for each level. */
    void fetch(List<Descent> descents) {
        for (List<Descent> level = descents; !level.isEmpty(); ) {
            List<Long> pages = level.stream()
                    .map(descent -> VersionTree.pageAt(descent.from(), descent.timeMicros()))
                    .toList();
            Set<Long> missing = new LinkedHashSet<>(pages);
            missing.removeIf(nodes::containsKey);
            load(List.copyOf(missing), true);
            List<Descent> below = new ArrayList<>();
            for (int i = 0; i < pages.size(); i++) {
                if (nodes.get(pages.get(i)) instanceof VersionTree.Branch branch) {
                    below.add(new Descent(branch, level.get(i).timeMicros()));
                }
            }
            level = below;
        }
    }

    @Override
    public VersionTree.Node read(long page) {
        if (!nodes.containsKey(page)) {
            load(List.of(page), true);
        }
        return requireNonNull(nodes.get(page));
    }

    @Override
    public long add(VersionTree.Node node) {
        long page = ++storage.lastPage;
        storedBytes.put(page, 0);
        write(page, node);
        return page;
    }

    @Override
    public void write(long page, VersionTree.Node node) {
        nodes.put(page, node);
        dirty.add(page);
    }

    @Override
    public void remove(long page) {
        nodes.remove(page);
        dirty.remove(page);
        removed.add(page);
    }

    void flush(StateTransaction current) {
        List<Long> unread =
                removed.stream().filter(page -> !storedBytes.containsKey(page)).toList();
        for (int from = 0; from < unread.size(); from += PAGES_IN_A_READ) {
            load(unread.subList(from, Math.min(unread.size(), from + PAGES_IN_A_READ)), false);
        }
        List<byte[]> gone = new ArrayList<>();
        for (long page : removed) {
            storage.bytes -= requireNonNull(storedBytes.get(page));
            gone.add(ByteWriter.field(page));
        }
        List<byte[]> fieldsAndValues = new ArrayList<>();
        for (long page : dirty) {
            byte[] bytes = HistoryCodec.encode(requireNonNull(nodes.get(page)), layout);
            storage.bytes += bytes.length - requireNonNull(storedBytes.get(page));
            Collections.addAll(fieldsAndValues, ByteWriter.field(page), bytes);
        }
        current.write(new Store.Remove(map, gone));
        current.write(new Store.Put(map, fieldsAndValues));
    }

    void discard() {
        transaction = null;
        nodes.clear();
        storedBytes.clear();
        dirty.clear();
        removed.clear();
    }

    /** Loads pages. {@code decodes} is false when only their sizes are needed. */
    private void load(List<Long> pages, boolean decodes) {
        if (pages.isEmpty()) {
            return;
        }
        StateTransaction current = requireNonNull(transaction);
        List<byte @Nullable []> values =
                current.read(map, pages.stream().map(ByteWriter::field).toList());
        String what = "versions of the rows of " + table;
        for (int i = 0; i < pages.size(); i++) {
            byte[] bytes = TransactionAbort.unlessLost(values.get(i), what);
            storedBytes.put(pages.get(i), bytes.length);
            if (decodes) {
                current.hold(bytes.length + PAGE_WEIGHT);
                nodes.put(pages.get(i), HistoryCodec.decode(new ByteReader(bytes), layout, List.of()));
            }
        }
    }
}
