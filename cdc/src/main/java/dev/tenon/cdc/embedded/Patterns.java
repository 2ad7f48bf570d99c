package dev.tenon.cdc.embedded;

import dev.tenon.cdc.Capture;
import dev.tenon.core.spec.Feed;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The lists of patterns by which Debezium is told what to read. */
final class Patterns {
    private Patterns() {}

    /** Returns a pattern that matches only this text. It has no comma, since commas separate Debezium's patterns. */
    static String exactly(String text) {
        return text.chars()
                .mapToObj(c -> c < 128 && Character.isLetterOrDigit(c) ? Character.toString(c) : "\\u%04x".formatted(c))
                .collect(Collectors.joining());
    }

    static String anyOf(Stream<String> texts) {
        return texts.map(Patterns::exactly).distinct().collect(Collectors.joining(","));
    }

    /** The columns that some feeds read, so that no other one needs a privilege or a conversion. */
    static String columns(List<Feed> feeds, Predicate<Feed> readsAll) {
        return feeds.stream()
                .flatMap(feed -> (readsAll.test(feed)
                                ? Stream.of(".*")
                                : ColumnMapping.of(feed).stream().map(ColumnMapping::pattern))
                        .map(column -> exactly(Capture.tableOf(feed).qualifiedName() + ".") + column))
                .collect(Collectors.joining(","));
    }
}
