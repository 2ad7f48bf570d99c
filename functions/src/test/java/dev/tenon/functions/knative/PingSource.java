package dev.tenon.functions.knative;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** A PingSource. A ping is up to half a second late, and is retried five times in about three seconds. */
final class PingSource {
    private static final Set<Integer> RETRIED = Set.of(404, 413, 425, 429, 502, 503, 504);
    private static final List<ChronoField> FIELDS = List.of(
            ChronoField.SECOND_OF_MINUTE,
            ChronoField.MINUTE_OF_HOUR,
            ChronoField.HOUR_OF_DAY,
            ChronoField.DAY_OF_MONTH,
            ChronoField.MONTH_OF_YEAR,
            ChronoField.DAY_OF_WEEK);

    private final Cluster cluster;
    private final JsonNode resource;
    private final List<String> cron;

    PingSource(Cluster cluster, JsonNode resource) {
        this.cluster = cluster;
        this.resource = resource;
        String schedule = resource.at("/spec/schedule").asText();
        cron = List.of((schedule.split(" ", -1).length == 5 ? "0 " + schedule : schedule).split(" ", -1));
    }

    void scheduleNext() {
        Instant next = cluster.now().truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
        while (!matches(next, 0)) {
            next = matches(next, 1)
                    ? next.plusSeconds(1)
                    : next.truncatedTo(ChronoUnit.MINUTES).plusSeconds(60);
        }
        Event ping = Event.of(
                        "dev.knative.sources.ping",
                        "ping-" + next.getEpochSecond(),
                        resource.at("/spec/data").asText())
                .with("source", "/apis/v1/namespaces/" + Cluster.NAMESPACE + "/pingsources/" + Manifests.name(resource))
                .with("time", next);
        cluster.scheduler.after(
                Duration.between(cluster.now(), next)
                        .plusMillis(1 + cluster.scheduler.random().nextInt(499)),
                () -> {
                    if (cluster.isCurrent(resource)) {
                        send(ping, 0);
                        scheduleNext();
                    }
                });
    }

    private boolean matches(Instant moment, int fromField) {
        OffsetDateTime time = moment.atOffset(ZoneOffset.UTC);
        return IntStream.range(fromField, FIELDS.size()).allMatch(field -> {
            String term = cron.get(field);
            int value = time.get(FIELDS.get(field));
            return term.equals("*")
                    || (term.startsWith("*/")
                            ? value % Integer.parseInt(term.substring(2)) == 0
                            : value == Integer.parseInt(term));
        });
    }

    private void send(Event ping, int retries) {
        cluster.post(resource, resource.at("/spec/sink"), ping, Duration.ofDays(1), reply -> {
            if (retries < 5 && (reply == null || RETRIED.contains(reply.status()))) {
                cluster.scheduler.after(Duration.ofMillis(100L << retries), () -> send(ping, retries + 1));
            }
        });
    }
}
