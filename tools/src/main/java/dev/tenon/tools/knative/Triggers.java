package dev.tenon.tools.knative;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.From;
import dev.tenon.formats.cloudevents.AlarmEvents;
import dev.tenon.formats.cloudevents.Event;
import dev.tenon.sql.Outline;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The Triggers that bring a pipeline's events and alarms to its join. */
final class Triggers {
    /**
     * An address at which delivery always fails and which needs no pod: the Kafka broker's ingress answers 404 to a
     * path that names no Broker. Where it is not installed the attempt fails as well, and no Broker ever gets the alarm
     * a second time.
     */
    private static final String NOWHERE = "http://kafka-broker-ingress.knative-eventing.svc.cluster.local/tenon.alarm";
    /** One Trigger. For a feed, its spec has only the Broker and the filter. */
    record Trigger(String name, boolean isOrdered, YamlMapping spec) {}

    private Triggers() {}

    /** Returns one Trigger for all the posted feeds if marks are used, or else one for each. */
    static List<Trigger> of(List<Outline.Entry> posted, ResourceNames names, ManifestOptions options) {
        return options.delivery().usesMarks()
                ? List.of(forAll(posted, names, options.broker()))
                : posted.stream()
                        .map(feed -> forOne(feed, posted, names, options.broker()))
                        .toList();
    }

    /** Builds one Trigger for all feeds and the marks, since a mark follows only the events of its own Trigger. */
    private static Trigger forAll(List<Outline.Entry> posted, ResourceNames names, String broker) {
        From.CloudEvents marks = new From.CloudEvents(Event.MARK, Event.sourceOfMarks(names.pipeline()), null);
        List<YamlMapping> any = Stream.concat(posted.stream().map(Triggers::filter), Stream.of(marks))
                .distinct()
                .map(Triggers::matching)
                .toList();
        return new Trigger(
                names.of("feeds"),
                true,
                YamlMapping.of("broker", broker).and("filters", List.of(YamlMapping.of("any", any))));
    }

    /** Builds a filter with one {@code exact} for each attribute, since the specification allows only one in each. */
    private static YamlMapping matching(From.CloudEvents filter) {
        List<YamlMapping> all = attributes(filter).entries().entrySet().stream()
                .map(attribute -> YamlMapping.of("exact", YamlMapping.of(attribute.getKey(), attribute.getValue())))
                .toList();
        return all.size() == 1 ? all.get(0) : YamlMapping.of("all", all);
    }

    private static Trigger forOne(Outline.Entry feed, List<Outline.Entry> posted, ResourceNames names, String broker) {
        From.CloudEvents filter = filter(feed);
        // An event goes to every feed that it matches, whichever Trigger brings it. So a Trigger that may bring a
        // table's changes must be ordered.
        boolean ordered = posted.stream().anyMatch(other -> other.isTable() && overlap(filter, filter(other)));
        return new Trigger(
                names.ofFeed(feed.name()),
                ordered,
                YamlMapping.of("broker", broker).andAt("filter.attributes", attributes(filter)));
    }

    /**
     * Builds the Trigger that delivers an alarm after a delay. Delivery fails twice on purpose, and the event then goes to the
     * dead-letter sink, which is the join. It is unordered, because otherwise an alarm would wait for the one before it.
     */
    static Trigger forAlarm(Duration delay, ResourceNames names, ManifestOptions options) {
        String subject = AlarmEvents.subject(delay);
        From.CloudEvents filter = new From.CloudEvents(AlarmEvents.TYPE, AlarmEvents.source(names.pipeline()), subject);
        // The back-off is half the delay, because the Kafka broker waits twice that before the first retry.
        YamlMapping delivery = options.delivery().fields(1, delay.dividedBy(2), Destinations.service(names.of("join")));
        YamlMapping spec = YamlMapping.of("broker", options.broker()).andAt("filter.attributes", attributes(filter));
        return new Trigger(
                names.of("alarm-" + subject),
                false,
                spec.andAt("subscriber.uri", NOWHERE).and("delivery", delivery));
    }

    private static YamlMapping attributes(From.CloudEvents filter) {
        return YamlMapping.of("type", filter.type())
                .and("source", filter.source())
                .and("subject", filter.subject());
    }

    private static From.CloudEvents filter(Outline.Entry feed) {
        return (From.CloudEvents) requireNonNull(feed.from());
    }

    private static boolean overlap(From.CloudEvents one, From.CloudEvents other) {
        return one.type().equals(other.type())
                && agree(one.source(), other.source())
                && agree(one.subject(), other.subject());
    }

    private static boolean agree(@Nullable String one, @Nullable String other) {
        return one == null || other == null || one.equals(other);
    }
}
