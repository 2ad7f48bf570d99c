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
record PostingSettings(
        @Nullable Duration timeout,
        @Nullable String brokerAddress,
        String broker,
        @Nullable String namespace) {
    List<YamlMapping> environment() {
        List<YamlMapping> variables = new ArrayList<>();
        if (timeout != null) {
            variables.add(YamlMapping.of("name", "TENON_SINK_TIMEOUT").and("value", Durations.format(timeout)));
        }
        if (brokerAddress != null) {
            variables.add(YamlMapping.of("name", "TENON_BROKER").and("value", brokerAddress));
        }
        return variables;
    }

    /**
     * The volume for {@link MountedFiles#BROKER}. A SinkBinding's token is good for its own sink alone, so the pod
     * asks for one with the Broker's audience, which has the namespace in it.
     */
    Optional<YamlMapping> brokerVolume() {
        if (brokerAddress == null) {
            return Optional.empty();
        }
        YamlMapping ownNamespace =
                YamlMapping.of("path", "namespace").and("fieldRef", YamlMapping.of("fieldPath", "metadata.namespace"));
        YamlMapping source = namespace == null
                ? YamlMapping.of("downwardAPI", YamlMapping.of("items", List.of(ownNamespace)))
                : YamlMapping.of(
                        "serviceAccountToken",
                        YamlMapping.of("path", "token")
                                .and("audience", "eventing.knative.dev/broker/" + namespace + "/" + broker));
        return Optional.of(
                YamlMapping.of("name", "broker").and("projected", YamlMapping.of("sources", List.of(source))));
    }
}
