package dev.tenon.sql;

import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.To;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Refuses a pipeline that would read its own output. */
public final class Loops {
    private Loops() {}

    /** The value is the feed's {@code from}. */
    static void refuse(Pipeline pipeline, Feed feed, Value place) {
        if (feed.from() instanceof From.CloudEvents filter && takesEventsOf(pipeline, filter)) {
            String narrow = "take only another sender's events: add source to this cloudevents";
            if (pipeline.to() instanceof To.CloudEvents to && to.type().equals(filter.type())) {
                throw loop(place, feed, "results", "give to.cloudevents another type", "or " + narrow);
            }
            if (CloudEventsKind.SIDE_OUTPUT_TYPES.contains(filter.type())) {
                throw loop(place, feed, "late or rejected rows", narrow);
            }
        }
        if (feed.from() instanceof From.Kafka in
                && pipeline.to() instanceof To.Kafka out
                && in.cluster().sharesBrokerWith(out.cluster())
                && out.topics().contains(in.topic())) {
            String output = in.topic().equals(out.topic()) ? "results" : "late or rejected rows";
            throw loop(place, feed, output, "give to.kafka another topic");
        }
        if (feed.from() instanceof From.File in
                && pipeline.to() instanceof To.File out
                && isSameFile(in.path(), out.path())) {
            throw loop(place, feed, "results", "give to.file another path");
        }
        if (feed.from() instanceof From.Delta in
                && pipeline.to() instanceof To.Delta out
                && isSameFile(in.path(), out.path())) {
            throw loop(place, feed, "results", "give to.delta another path");
        }
    }

    /** Whether a feed would read what this pipeline sends to a sink. */
    public static boolean reads(Pipeline pipeline, @Nullable From from, To to) {
        return (from instanceof From.File in && to instanceof To.File out && isSameFile(in.path(), out.path()))
                || (from instanceof From.Delta read
                        && to instanceof To.Delta written
                        && isSameFile(read.path(), written.path()))
                || (from instanceof From.Kafka source
                        && to instanceof To.Kafka sink
                        && source.cluster().sharesBrokerWith(sink.cluster())
                        && source.topic().equals(sink.topic()))
                || (from instanceof From.CloudEvents filter
                        && to instanceof To.CloudEvents events
                        && takesEventsOf(pipeline, filter)
                        && events.type().equals(filter.type()));
    }

    /** Output has this source and no subject. */
    private static boolean takesEventsOf(Pipeline pipeline, From.CloudEvents filter) {
        return filter.subject() == null
                && (filter.source() == null || filter.source().equals("/tenon/" + pipeline.name()));
    }

    static boolean isSameFile(String one, String other) {
        try {
            return Files.isSameFile(
                    Path.of(one).toAbsolutePath().normalize(),
                    Path.of(other).toAbsolutePath().normalize());
        } catch (IOException oneIsMissing) {
            return false;
        }
    }

    private static PipelineError loop(Value place, Feed feed, String output, String... fixes) {
        return place.error(
                ErrorCode.FEEDS_ITSELF, "%s would read this pipeline's own %s".formatted(feed.name(), output), fixes);
    }
}
