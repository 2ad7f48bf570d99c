package dev.tenon.tools.knative;

import static dev.tenon.tools.knative.YamlMapping.at;

import dev.tenon.core.value.Durations;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.wiring.MountedFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The pods of a pipeline's workloads: locked down, probed, and given their settings from Secrets. */
record Pods(ManifestOptions options, YamlMapping configMapVolume, Map<String, Boolean> variables) {
    static final String REDIS_KEY = "url";
    static final String DELTA_FOLDER = "/delta";
    static final String DATA_FOLDER = "/data";

    static final String READ_TOKEN = "TENON_READ_TOKEN";

    private static final int PORT = 8080;
    private static final YamlMapping AWAIT_SINK = variable("TENON_AWAIT_SINK", "true");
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

    Pods {
        variables.keySet().forEach(Pods::checkVariable);
    }

    /** Builds a Knative Service's pod. Knative fills in the probes' port, and tries readiness many times a second. */
    YamlMapping function(List<String> arguments) {
        return serving(container(arguments, true)
                .and("env", environment())
                .andAt("readinessProbe.httpGet.path", "/q/health/ready")
                .and("livenessProbe", liveness(YamlMapping.of("path", "/q/health/live"))));
    }

    /** Builds a Deployment's pod. It has no {@code K_SERVICE}, so another variable makes Tenon wait for a sink. */
    YamlMapping alwaysOn(List<String> arguments) {
        List<String> listening = new ArrayList<>(arguments);
        listening.addAll(List.of("--host", "0.0.0.0", "--no-events"));
        YamlMapping ready = YamlMapping.of("path", "/q/health/ready").and("port", PORT);
        YamlMapping live = YamlMapping.of("path", "/q/health/live").and("port", PORT);
        YamlMapping container = container(listening, true)
                .and("env", environment(AWAIT_SINK))
                .and("readinessProbe", YamlMapping.of("httpGet", ready).and("timeoutSeconds", 5))
                .and("livenessProbe", liveness(live));
        return serving(container).and("terminationGracePeriodSeconds", 60);
    }

    /** Builds the pod of a Job, which listens on no port. A failed attempt gets a new pod, so that its log is kept. */
    YamlMapping job(List<String> arguments) {
        return serving(container(arguments, false).and("env", environment(AWAIT_SINK)))
                .and("restartPolicy", "Never")
                .and("terminationGracePeriodSeconds", 60);
    }

    static boolean isOnDataClaim(String path) {
        return path.matches(DATA_FOLDER + "(/.*)?") && !path.matches(".*/\\.\\.(/.*)?");
    }

    /** Builds the dead-letter pod. It needs no pipeline and no Redis, whose absence often causes dead letters. */
    YamlMapping deadLetters() {
        YamlMapping health = YamlMapping.of("path", DeadLetterSink.HEALTH);
        return pod(container(List.of("dead-letters"), true)
                .and("readinessProbe", YamlMapping.of("httpGet", health))
                .and("livenessProbe", liveness(health)));
    }

    private YamlMapping serving(YamlMapping container) {
        YamlMapping pod = pod(container);
        mount(pod, "pipeline", ConfigMapFiles.FOLDER, true, YamlMapping.of("configMap", configMapVolume));
        mount(pod, "tmp", "/tmp", false, YamlMapping.of("emptyDir", new YamlMapping()));
        if (options.brokerAddress() != null) {
            mount(pod, "broker", MountedFiles.BROKER, true, at("projected.sources", List.of(brokerFile())));
        }
        if (options.deltaClaim() != null) {
            mount(pod, "delta", DELTA_FOLDER, false, at("persistentVolumeClaim.claimName", options.deltaClaim()));
        }
        if (options.dataClaim() != null) {
            mount(pod, "data", DATA_FOLDER, false, at("persistentVolumeClaim.claimName", options.dataClaim()));
        }
        return pod;
    }

    /** Gives a pod a volume, and mounts it in its container. */
    static void mount(YamlMapping pod, String name, String path, boolean isReadOnly, YamlMapping source) {
        YamlMapping mount = YamlMapping.of("name", name).and("mountPath", path);
        pod.first("containers").append("volumeMounts", List.of(mount.and("readOnly", isReadOnly ? true : null)));
        YamlMapping volume = YamlMapping.of("name", name);
        source.entries().forEach(volume::and);
        pod.append("volumes", List.of(volume));
    }

    /**
     * The file in {@link MountedFiles#BROKER}. A SinkBinding's token is good for its own sink alone, so the pod asks for one with
     * the Broker's audience, which has the namespace in it.
     */
    private YamlMapping brokerFile() {
        if (options.namespace() == null) {
            YamlMapping own = YamlMapping.of("path", "namespace").andAt("fieldRef.fieldPath", "metadata.namespace");
            return at("downwardAPI.items", List.of(own));
        }
        String audience = "eventing.knative.dev/broker/" + options.namespace() + "/" + options.broker();
        return at("serviceAccountToken.path", "token").andAt("serviceAccountToken.audience", audience);
    }

    private static YamlMapping pod(YamlMapping container) {
        return YamlMapping.of("automountServiceAccountToken", false)
                .and("enableServiceLinks", false)
                .and("containers", List.of(container));
    }

    /** Builds the container. It has no CPU limit, which would slow the start. */
    private YamlMapping container(List<String> arguments, boolean listens) {
        String memory = (options.scale().memoryBytes() >> 20) + "Mi";
        return YamlMapping.of("name", "tenon")
                .and("image", options.image())
                .and("args", arguments)
                .and("ports", listens ? List.of(YamlMapping.of("containerPort", PORT)) : null)
                .andAt("resources.requests", YamlMapping.of("cpu", "250m").and("memory", memory))
                .andAt("resources.limits.memory", memory)
                .andAt("securityContext.runAsNonRoot", true)
                .andAt("securityContext.readOnlyRootFilesystem", true)
                .andAt("securityContext.allowPrivilegeEscalation", false)
                .andAt("securityContext.capabilities.drop", List.of("ALL"))
                .andAt("securityContext.seccompProfile.type", "RuntimeDefault");
    }

    private static YamlMapping liveness(YamlMapping request) {
        return YamlMapping.of("httpGet", request)
                .and("initialDelaySeconds", 30)
                .and("periodSeconds", 10)
                .and("timeoutSeconds", 5)
                .and("failureThreshold", 6);
    }

    private List<YamlMapping> environment(YamlMapping... more) {
        List<YamlMapping> environment = new ArrayList<>();
        environment.add(fromSecret("TENON_REDIS", options.redisSecret(), REDIS_KEY, true));
        environment.add(fromSecret(READ_TOKEN, options.secret(), READ_TOKEN, false));
        if (options.sinkTimeout() != null) {
            environment.add(variable("TENON_SINK_TIMEOUT", Durations.format(options.sinkTimeout())));
        }
        if (options.brokerAddress() != null) {
            environment.add(variable("TENON_BROKER", options.brokerAddress()));
        }
        variables.forEach((name, required) -> environment.add(fromSecret(name, options.secret(), name, required)));
        environment.addAll(List.of(more));
        return environment;
    }

    private static YamlMapping variable(String name, String value) {
        return YamlMapping.of("name", name).and("value", value);
    }

    private static YamlMapping fromSecret(String variable, String secret, String key, boolean required) {
        YamlMapping reference = YamlMapping.of("name", secret).and("key", key).and("optional", required ? null : true);
        return YamlMapping.of("name", variable).andAt("valueFrom.secretKeyRef", reference);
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
