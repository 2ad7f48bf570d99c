package dev.tenon.sql;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.ConnectorSyntax;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Setting;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.spec.To;
import java.util.List;

/** Parses the settings of the built-in CloudEvents connector, as in {@code cloudevents: {type: shop.order.placed}}. */
final class CloudEventsKind implements ConnectorSyntax.OfSource, ConnectorSyntax.OfSink {
    static final List<String> TICK_TYPES = List.of("dev.tenon.tick", "dev.knative.sources.ping");
    private static final List<String> KNATIVE_TYPES = List.of("dev.tenon.mark", "dev.tenon.alarm");
    static final List<String> SIDE_OUTPUT_TYPES =
            List.of("dev.tenon.late", "dev.tenon.rejected", "dev.tenon.expectation");

    @Override
    public SourceKind kind() {
        return SourceKind.EVENTS;
    }

    @Override
    public From parseFrom(Setting settings) {
        Mapping filter = ((Value) settings).mapping().allow("type", "source", "subject");
        return new From.CloudEvents(
                notATick(filter.required("type", "shop.order.placed")),
                filter.optional("source").map(Value::text).orElse(null),
                filter.optional("subject").map(Value::text).orElse(null));
    }

    @Override
    public To parseTo(Setting settings, Plan plan) {
        return new To.CloudEvents(settings.mapping()
                .allow("type")
                .required("type", "shop.order.settled")
                .resultType());
    }

    static String resultType(Value value) {
        String type = notATick(value);
        if (SIDE_OUTPUT_TYPES.contains(type)) {
            throw value.isNot("free for results: it marks late or rejected rows", "choose a type of your own");
        }
        if (!type.matches("[!-~]+")) {
            throw value.isNot("a type that can be sent in a header", "use ASCII without spaces: shop.order.settled");
        }
        return type;
    }

    private static String notATick(Value value) {
        String type = value.text();
        if (TICK_TYPES.contains(type)) {
            throw value.error(
                    ErrorCode.FEEDS_ITSELF,
                    "events of type %s are ticks, which carry no rows".formatted(value.written()),
                    "choose a type of your own");
        }
        if (KNATIVE_TYPES.contains(type)) {
            throw value.error(
                    ErrorCode.FEEDS_ITSELF,
                    "events of type %s are Tenon's own, and carry no rows".formatted(value.written()),
                    "choose a type of your own");
        }
        return type;
    }
}
