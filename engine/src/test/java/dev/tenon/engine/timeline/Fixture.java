package dev.tenon.engine.timeline;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.state.ForwardingStore;
import dev.tenon.state.Store;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;

/** A stored state as lines of text. A line starts with nothing for the pipeline's own store, and "2:" for its shard 2. */
final class Fixture {
    private static final HexFormat HEX = HexFormat.of();

    private Fixture() {}

    static List<String> lines(String resource) throws IOException {
        try (InputStream in = Fixture.class.getResourceAsStream(resource)) {
            return new String(in.readAllBytes(), UTF_8).lines().toList();
        }
    }

    /** A store that keeps these lines up to date with its commits. */
    static Store recording(Store store, List<String> lines) {
        return recording(store, "", lines);
    }

    private static Store recording(Store store, String prefix, List<String> lines) {
        return new ForwardingStore(store) {
            @Override
            public OutboxSize commit(Commit commit) {
                lines.removeIf(line -> line.startsWith(prefix + "head "));
                lines.add(prefix + "head " + commit.newVersion() + " " + HEX.formatHex(commit.header()));
                commit.batches()
                        .forEach(outputBatch -> lines.add(
                                prefix + "page " + outputBatch.sequence() + " " + HEX.formatHex(outputBatch.bytes())));
                for (Write write : commit.writes()) {
                    if (write instanceof Put put) {
                        lines.add(prefix + "put " + put.map() + " " + words(put.fieldsAndValues()));
                    } else if (write instanceof Remove remove) {
                        lines.add(prefix + "remove " + remove.map() + " " + words(remove.fields()));
                    } else if (write instanceof Drop) {
                        lines.removeIf(line -> line.startsWith(prefix + "put " + write.map() + " "));
                    }
                }
                return super.commit(commit);
            }

            @Override
            public OutboxSize settle(List<Settled> batches) {
                batches.stream()
                        .filter(outputBatch -> outputBatch.remainder() == null)
                        .forEach(outputBatch -> lines.removeIf(
                                line -> line.startsWith(prefix + "page " + outputBatch.sequence() + " ")));
                return super.settle(batches);
            }

            @Override
            public Store shard(int index, int count) {
                return recording(store.shard(index, count), index + ":", lines);
            }
        };
    }

    static void restore(Store store, int shards, List<String> lines) {
        lines.stream()
                .collect(Collectors.groupingBy(line -> line.charAt(1) == ':' ? line.substring(0, 2) : ""))
                .forEach((prefix, part) -> restore(
                        prefix.isEmpty() ? store : store.shard(prefix.charAt(0) - '0', shards),
                        part.stream()
                                .map(line -> line.substring(prefix.length()))
                                .toList()));
    }

    private static void restore(Store store, List<String> lines) {
        List<Store.Write> writes = new ArrayList<>();
        List<Store.OutputBatch> batches = new ArrayList<>();
        long stateVersion = Store.NO_STATE;
        byte[] header = {};
        for (String line : lines) {
            String[] words = line.split(" ", -1);
            switch (words[0]) {
                case "head" -> {
                    stateVersion = Long.parseLong(words[1]);
                    header = HEX.parseHex(words[2]);
                }
                case "page" -> batches.add(new Store.OutputBatch(Long.parseLong(words[1]), HEX.parseHex(words[2])));
                case "remove" -> writes.add(new Store.Remove(words[1], bytes(words)));
                default -> writes.add(new Store.Put(words[1], bytes(words)));
            }
        }
        store.commit(new Store.Commit(1, Store.NO_STATE, stateVersion, header, writes, batches, 0, false));
    }

    private static String words(List<byte[]> values) {
        return values.stream().map(bytes -> "x" + HEX.formatHex(bytes)).collect(Collectors.joining(" "));
    }

    private static List<byte[]> bytes(String[] words) {
        return Arrays.stream(words)
                .skip(2)
                .map(word -> HEX.parseHex(word.substring(1)))
                .toList();
    }
}
