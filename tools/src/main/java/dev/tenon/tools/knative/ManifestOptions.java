package dev.tenon.tools.knative;

import dev.tenon.tools.cli.Failure;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The validated options of {@code tenon knative}.
 *
 * @param namespace null leaves it to kubectl
 * @param secret the Secret that holds the pipeline's variables
 * @param sinkTimeout null for the pods' own default
 * @param brokerAddress how the pods find the Broker that events come from; null if it is the binding's sink
 * @param deadLetterSink null for a Service of Tenon's own
 * @param deltaClaim the PersistentVolumeClaim that holds the Delta tables; null if there are none
 * @param dataClaim the PersistentVolumeClaim that holds a CronJob's files
 * @param schedule null unless the pipeline is deployed as a CronJob
 */
record ManifestOptions(
        String image,
        @Nullable String namespace,
        String broker,
        String redisSecret,
        String secret,
        YamlMapping sink,
        @Nullable Duration sinkTimeout,
        @Nullable String brokerAddress,
        @Nullable YamlMapping deadLetterSink,
        @Nullable String deltaClaim,
        @Nullable String dataClaim,
        @Nullable CronSchedule schedule,
        Scale scale,
        TickPeriod tickPeriod,
        DeliverySpec delivery) {
    /** The join function's least and most pods, the pods that read Kafka, and each pod's memory. */
    record Scale(int least, int most, int readers, long memoryBytes) {
        private static final long LEAST_MEMORY_BYTES = 64L << 20;

        Scale {
            if (least < 0 || most < 0 || (most > 0 && least > most)) {
                throw Failure.wrongCall("--min-scale must be from 0 to --max-scale, whose 0 means no limit");
            }
            if (readers < 1) {
                throw Failure.wrongCall("--readers must be 1 or more");
            }
            if (memoryBytes < LEAST_MEMORY_BYTES) {
                throw Failure.wrongCall("--memory must be 64MB or more");
            }
        }
    }
}
