package dev.tenon.tools.sink;

import java.net.URI;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Posts to each of the addresses that a Broker may have, until one takes an event. That one is used from then on. */
final class AddressSearch {
    private volatile List<URI> candidates;

    AddressSearch(List<URI> candidates) {
        this.candidates = candidates;
    }

    CompletableFuture<Integer> post(Function<URI, CompletableFuture<Integer>> send) {
        List<URI> addresses = candidates;
        return addresses.size() == 1 ? send.apply(addresses.get(0)) : tryEach(addresses, send);
    }

    private CompletableFuture<Integer> tryEach(List<URI> addresses, Function<URI, CompletableFuture<Integer>> send) {
        CompletableFuture<Integer> first = send.apply(addresses.get(0));
        return answerOf(first).thenCompose(answer -> {
            if (isTaken(answer)) {
                candidates = addresses.subList(0, 1);
                return first;
            } else if (addresses.size() == 1) {
                return first;
            }
            // Of several failures, an answer from a server that knows the Broker says the most.
            boolean knowsTheBroker = answer.isPresent() && answer.getAsInt() != 404;
            CompletableFuture<Integer> rest = tryEach(addresses.subList(1, addresses.size()), send);
            return answerOf(rest)
                    .thenCompose(later -> isTaken(later) || (later.isPresent() && !knowsTheBroker) ? rest : first);
        });
    }

    /** Returns the HTTP status, or empty if no server answered. */
    private static CompletableFuture<OptionalInt> answerOf(CompletableFuture<Integer> post) {
        return post.handle((status, thrown) -> thrown == null ? OptionalInt.of(status) : OptionalInt.empty());
    }

    private static boolean isTaken(OptionalInt answer) {
        return answer.orElse(0) / 100 == 2;
    }
}
