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
    private static final Fields AWAIT_SINK =
            Fields.of("name", "TENON_AWAIT_SINK").and("value", "true");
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

    private final Options options;
    private final Fields configMapVolume;
    private final Map<String, Boolean> variables;

    Pods(Options options, Fields configMapVolume, Map<String, Boolean> variables) {
        this.options = options;
        this.configMapVolume = configMapVolume;
        this.variables = variables;
        variables.keySet().forEach(Pods::checkVariable);
    }

    /** For a Knative Service, which fills in the probes' port and tries readiness many times a second. */
    Fields function(List<String> arguments) {
        return serving(container(options.image(), arguments)
                .and("env", environment())
                .and("readinessProbe", Fields.of("httpGet", Fields.of("path", "/q/health/ready")))
                .and("livenessProbe", liveness(Fields.of("path", "/q/health/live"))));
    }

    /** For a Deployment, where no {@code K_SERVICE} tells Tenon that a sink is on its way. */
    Fields alwaysOn(String image, List<String> arguments) {
        List<Fields> environment = environment();
        environment.add(AWAIT_SINK);
        List<String> listening = new ArrayList<>(arguments);
        listening.addAll(List.of("--host", "0.0.0.0", "--no-events"));
        Fields ready = Fields.of("path", "/q/health/ready").and("port", PORT);
        return serving(container(image, listening)
                        .and("env", environment)
                        .and("readinessProbe", Fields.of("httpGet", ready).and("timeoutSeconds", 5))
                        .and(
                                "livenessProbe",
                                liveness(Fields.of("path", "/q/health/live").and("port", PORT))))
                .and("terminationGracePeriodSeconds", 60);
    }

    /** For a Job, which listens to nothing. A failed attempt gets a new pod, so that its log stays. */
    Fields job(String image, List<String> arguments) {
        List<Fields> environment = environment();
        environment.add(AWAIT_SINK);
        return serving(container(image, arguments, null).and("env", environment))
                .and("restartPolicy", "Never")
                .and("terminationGracePeriodSeconds", 60);
    }

    static boolean isOnDataClaim(String path) {
        return path.matches(DATA_FOLDER + "(/.*)?") && !path.matches(".*/\\.\\.(/.*)?");
    }

    /** Needs neither the pipeline nor Redis, whose absence is the likeliest cause of a dead letter. */
    Fields deadLetters() {
        Fields health = Fields.of("path", DeadLettersCommand.HEALTH);
        return pod(container(options.image(), List.of("dead-letters"))
                .and("readinessProbe", Fields.of("httpGet", health))
                .and("livenessProbe", liveness(health)));
    }

    private Fields serving(Fields container) {
        List<Fields> mounts = new ArrayList<>(List.of(
                Fields.of("name", "pipeline").and("mountPath", Bundle.FOLDER).and("readOnly", true),
                Fields.of("name", "tmp").and("mountPath", "/tmp")));
        List<Fields> volumes = new ArrayList<>(List.of(
                Fields.of("name", "pipeline").and("configMap", configMapVolume),
                Fields.of("name", "tmp").and("emptyDir", new Fields())));
        options.posting().brokerVolume().ifPresent(volume -> {
            mounts.add(Fields.of("name", volume.text("name"))
                    .and("mountPath", MountedFiles.BROKER)
                    .and("readOnly", true));
            volumes.add(volume);
        });
        if (options.deltaClaim() != null) {
            mounts.add(Fields.of("name", "delta").and("mountPath", DELTA_FOLDER));
            volumes.add(Fields.of("name", "delta")
                    .and("persistentVolumeClaim", Fields.of("claimName", options.deltaClaim())));
        }
        if (options.dataClaim() != null) {
            mounts.add(Fields.of("name", "data").and("mountPath", DATA_FOLDER));
            volumes.add(Fields.of("name", "data")
                    .and("persistentVolumeClaim", Fields.of("claimName", options.dataClaim())));
        }
        return pod(container.and("volumeMounts", mounts)).and("volumes", volumes);
    }

    private static Fields pod(Fields container) {
        return Fields.of("automountServiceAccountToken", false)
                .and("enableServiceLinks", false)
                .and("containers", List.of(container));
    }

    private Fields container(String image, List<String> arguments) {
        return container(image, arguments, List.of(Fields.of("containerPort", PORT)));
    }

    /** No limit on CPU: it would slow the start. */
    private Fields container(String image, List<String> arguments, @Nullable List<Fields> ports) {
        String memory = (options.scale().memoryBytes() >> 20) + "Mi";
        return Fields.of("name", "tenon")
                .and("image", image)
                .and("args", arguments)
                .and("ports", ports)
                .and(
                        "resources",
                        Fields.of("requests", Fields.of("cpu", "250m").and("memory", memory))
                                .and("limits", Fields.of("memory", memory)))
                .and(
                        "securityContext",
                        Fields.of("runAsNonRoot", true)
                                .and("readOnlyRootFilesystem", true)
                                .and("allowPrivilegeEscalation", false)
                                .and("capabilities", Fields.of("drop", List.of("ALL")))
                                .and("seccompProfile", Fields.of("type", "RuntimeDefault")));
    }

    private static Fields liveness(Fields request) {
        return Fields.of("httpGet", request)
                .and("initialDelaySeconds", 30)
                .and("periodSeconds", 10)
                .and("timeoutSeconds", 5)
                .and("failureThreshold", 6);
    }

    private List<Fields> environment() {
        List<Fields> environment = new ArrayList<>();
        environment.add(fromSecret("TENON_REDIS", options.redisSecret(), REDIS_KEY, true));
        environment.add(fromSecret(READ_TOKEN, options.secret(), READ_TOKEN, false));
        environment.addAll(options.posting().environment());
        variables.forEach((name, required) -> environment.add(fromSecret(name, options.secret(), name, required)));
        return environment;
    }

    private static Fields fromSecret(String variable, String secret, String key, boolean required) {
        Fields reference = Fields.of("name", secret).and("key", key).and("optional", required ? null : true);
        return Fields.of("name", variable).and("valueFrom", Fields.of("secretKeyRef", reference));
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
