package dev.tenon.tools.knative;

import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.wiring.MountedFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The pods of a pipeline's workloads: locked down, probed, and given their settings from Secrets. */
final class Pods {
    static final String REDIS_KEY = "url";
    static final String DELTA_FOLDER = "/delta";
    static final String DATA_FOLDER = "/data";

    static final String READ_TOKEN = "TENON_READ_TOKEN";

    private static final int PORT = 8080;
    private static final YamlMapping AWAIT_SINK =
            YamlMapping.of("name", "TENON_AWAIT_SINK").and("value", "true");
    private static final Set<String> TAKEN_VARIABLES = Set.of(
            "PORT",
            "K_SERVICE",
            "K_CONFIGURATION",
            "K_REVISION",
            "K_SINK",
            "K_CE_OVERRIDES",
            "K_CA_CERTS",
            "TENON_REDIS",
            "TENON_TOKEN",
            READ_TOKEN,
            "TENON_AWAIT_SINK",
            "TENON_BROKER",
            "TENON_SINK_TIMEOUT",
            "TENON_JAVA_OPTS",
            "PATH",
            "JAVA_HOME");

    private final ManifestOptions options;
    private final YamlMapping configMapVolume;
    private final Map<String, Boolean> variables;

    Pods(ManifestOptions options, YamlMapping configMapVolume, Map<String, Boolean> variables) {
        this.options = options;
        this.configMapVolume = configMapVolume;
        this.variables = variables;
        variables.keySet().forEach(Pods::checkVariable);
    }

    /**
     * Builds the pod of a Knative Service. Knative fills in the probes' port, and tries readiness many times a second.
     */
    YamlMapping function(List<String> arguments) {
        return serving(container(options.image(), arguments)
                .and("env", environment())
                .and("readinessProbe", YamlMapping.of("httpGet", YamlMapping.of("path", "/q/health/ready")))
                .and("livenessProbe", liveness(YamlMapping.of("path", "/q/health/live"))));
    }

    /**
     * Builds the pod of a Deployment. It has no {@code K_SERVICE}, so another variable tells Tenon to wait for a sink.
     */
    YamlMapping alwaysOn(String image, List<String> arguments) {
        List<YamlMapping> environment = environment();
        environment.add(AWAIT_SINK);
        List<String> listening = new ArrayList<>(arguments);
        listening.addAll(List.of("--host", "0.0.0.0", "--no-events"));
        YamlMapping ready = YamlMapping.of("path", "/q/health/ready").and("port", PORT);
        return serving(container(image, listening)
                        .and("env", environment)
                        .and("readinessProbe", YamlMapping.of("httpGet", ready).and("timeoutSeconds", 5))
                        .and(
                                "livenessProbe",
                                liveness(
                                        YamlMapping.of("path", "/q/health/live").and("port", PORT))))
                .and("terminationGracePeriodSeconds", 60);
    }

    /** Builds the pod of a Job, which listens on no port. A failed attempt gets a new pod, so that its log is kept. */
    YamlMapping job(String image, List<String> arguments) {
        List<YamlMapping> environment = environment();
        environment.add(AWAIT_SINK);
        return serving(container(image, arguments, null).and("env", environment))
                .and("restartPolicy", "Never")
                .and("terminationGracePeriodSeconds", 60);
    }

    static boolean isOnDataClaim(String path) {
        return path.matches(DATA_FOLDER + "(/.*)?") && !path.matches(".*/\\.\\.(/.*)?");
    }

    /**
     * Builds the dead-letter pod. It needs neither the pipeline nor Redis, whose absence is the likeliest cause of a
     * dead letter.
     */
    YamlMapping deadLetters() {
        YamlMapping health = YamlMapping.of("path", DeadLettersCommand.HEALTH);
        return pod(container(options.image(), List.of("dead-letters"))
                .and("readinessProbe", YamlMapping.of("httpGet", health))
                .and("livenessProbe", liveness(health)));
    }

    private YamlMapping serving(YamlMapping container) {
        List<YamlMapping> mounts = new ArrayList<>(List.of(
                YamlMapping.of("name", "pipeline")
                        .and("mountPath", ConfigMapFiles.FOLDER)
                        .and("readOnly", true),
                YamlMapping.of("name", "tmp").and("mountPath", "/tmp")));
        List<YamlMapping> volumes = new ArrayList<>(List.of(
                YamlMapping.of("name", "pipeline").and("configMap", configMapVolume),
                YamlMapping.of("name", "tmp").and("emptyDir", new YamlMapping())));
        options.posting().brokerVolume().ifPresent(volume -> {
            mounts.add(YamlMapping.of("name", volume.text("name"))
                    .and("mountPath", MountedFiles.BROKER)
                    .and("readOnly", true));
            volumes.add(volume);
        });
        if (options.deltaClaim() != null) {
            mounts.add(YamlMapping.of("name", "delta").and("mountPath", DELTA_FOLDER));
            volumes.add(YamlMapping.of("name", "delta")
                    .and("persistentVolumeClaim", YamlMapping.of("claimName", options.deltaClaim())));
        }
        if (options.dataClaim() != null) {
            mounts.add(YamlMapping.of("name", "data").and("mountPath", DATA_FOLDER));
            volumes.add(YamlMapping.of("name", "data")
                    .and("persistentVolumeClaim", YamlMapping.of("claimName", options.dataClaim())));
        }
        return pod(container.and("volumeMounts", mounts)).and("volumes", volumes);
    }

    private static YamlMapping pod(YamlMapping container) {
        return YamlMapping.of("automountServiceAccountToken", false)
                .and("enableServiceLinks", false)
                .and("containers", List.of(container));
    }

    private YamlMapping container(String image, List<String> arguments) {
        return container(image, arguments, List.of(YamlMapping.of("containerPort", PORT)));
    }

    /** Builds the container. It has no CPU limit, which would slow the start. */
    private YamlMapping container(String image, List<String> arguments, @Nullable List<YamlMapping> ports) {
        String memory = (options.scale().memoryBytes() >> 20) + "Mi";
        return YamlMapping.of("name", "tenon")
                .and("image", image)
                .and("args", arguments)
                .and("ports", ports)
                .and(
                        "resources",
                        YamlMapping.of("requests", YamlMapping.of("cpu", "250m").and("memory", memory))
                                .and("limits", YamlMapping.of("memory", memory)))
                .and(
                        "securityContext",
                        YamlMapping.of("runAsNonRoot", true)
                                .and("readOnlyRootFilesystem", true)
                                .and("allowPrivilegeEscalation", false)
                                .and("capabilities", YamlMapping.of("drop", List.of("ALL")))
                                .and("seccompProfile", YamlMapping.of("type", "RuntimeDefault")));
    }

    private static YamlMapping liveness(YamlMapping request) {
        return YamlMapping.of("httpGet", request)
                .and("initialDelaySeconds", 30)
                .and("periodSeconds", 10)
                .and("timeoutSeconds", 5)
                .and("failureThreshold", 6);
    }

    private List<YamlMapping> environment() {
        List<YamlMapping> environment = new ArrayList<>();
        environment.add(fromSecret("TENON_REDIS", options.redisSecret(), REDIS_KEY, true));
        environment.add(fromSecret(READ_TOKEN, options.secret(), READ_TOKEN, false));
        environment.addAll(options.posting().environment());
        variables.forEach((name, required) -> environment.add(fromSecret(name, options.secret(), name, required)));
        return environment;
    }

    private static YamlMapping fromSecret(String variable, String secret, String key, boolean required) {
        YamlMapping reference = YamlMapping.of("name", secret).and("key", key).and("optional", required ? null : true);
        return YamlMapping.of("name", variable).and("valueFrom", YamlMapping.of("secretKeyRef", reference));
    }

    private static void checkVariable(String name) {
        if (TAKEN_VARIABLES.contains(name)) {
            throw Failure.wrongCall(
                    "the pipeline reads ${%s}, which has another meaning in a pod\n  rename it, as in ${MY_%s}"
                            .formatted(name, name));
        }
        if (!name.matches("\\w+")) {
            throw Failure.wrongCall(
                    "the pipeline reads ${%s}, a name that the image's shell does not pass on\n  rename it, as in ${%s}"
                            .formatted(name, name.replaceAll("\\W", "_").toUpperCase(Locale.ROOT)));
        }
    }
}
