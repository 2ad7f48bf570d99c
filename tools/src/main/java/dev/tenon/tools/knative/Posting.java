package dev.tenon.tools.knative;

import dev.tenon.core.value.Durations;
import dev.tenon.tools.wiring.MountedFiles;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a pod needs for posting events, beyond what its SinkBinding gives it.
 *
 * @param timeout null for the pods' own default
 * @param brokerAddress how the pods find the Broker that events come from; null if it is the binding's sink
 */
record Posting(
        @Nullable Duration timeout,
        @Nullable String brokerAddress,
        String broker,
        @Nullable String namespace) {
    List<Fields> environment() {
        List<Fields> variables = new ArrayList<>();
        if (timeout != null) {
            variables.add(Fields.of("name", "TENON_SINK_TIMEOUT").and("value", Durations.format(timeout)));
        }
        if (brokerAddress != null) {
            variables.add(Fields.of("name", "TENON_BROKER").and("value", brokerAddress));
        }
        return variables;
    }

    /**
     * The volume for {@link MountedFiles#BROKER}. A SinkBinding's token is good for its own sink alone, so the pod
     * asks for one with the Broker's audience, which has the namespace in it.
     */
    Optional<Fields> brokerVolume() {
        if (brokerAddress == null) {
            return Optional.empty();
        }
        Fields ownNamespace =
                Fields.of("path", "namespace").and("fieldRef", Fields.of("fieldPath", "metadata.namespace"));
        Fields source = namespace == null
                ? Fields.of("downwardAPI", Fields.of("items", List.of(ownNamespace)))
                : Fields.of(
                        "serviceAccountToken",
                        Fields.of("path", "token")
                                .and("audience", "eventing.knative.dev/broker/" + namespace + "/" + broker));
        return Optional.of(Fields.of("name", "broker").and("projected", Fields.of("sources", List.of(source))));
    }
}
