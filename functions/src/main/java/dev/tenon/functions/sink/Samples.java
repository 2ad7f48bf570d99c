package dev.tenon.functions.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Takes late and rejected rows that have nowhere to go, and keeps the first few to show. */
public final class Samples implements Sink {
    private static final int KEPT = 3;
    private static final int LONGEST = 400;

    private final Map<Output.Kind, List<String>> first = new EnumMap<>(Output.Kind.class);

    @Override
    public synchronized CompletableFuture<Delivery> send(long sequence, List<Output> outputs) {
        for (Output output : outputs) {
            List<String> kept = first.computeIfAbsent(output.kind(), kind -> new ArrayList<>());
            if (kept.size() < KEPT) {
                String json = new String(output.json(), UTF_8);
                kept.add(json.length() > LONGEST ? json.substring(0, LONGEST) + "..." : json);
            }
        }
        return CompletableFuture.completedFuture(Delivery.ACCEPTED);
    }

    public synchronized List<String> first(Output.Kind kind) {
        return List.copyOf(first.getOrDefault(kind, List.of()));
    }
}
