package dev.tenon.tools.knative;

import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.value.Durations;
import dev.tenon.sql.Outline;
import dev.tenon.state.header.Alarms;
import java.util.ArrayList;
import java.util.List;

/** The resources that deploy one pipeline. */
final class Manifests {
    /** The limit for a request and for a stop: Knative delays SIGTERM by 30 s, and {@code serve} may need 30 more. */
    private static final int TIMEOUT_SECONDS = 120;

    private static final int JOB_RETRIES = 2;

    private final Outline outline;
    private final ManifestOptions options;
    private final ResourceNames names;
    private final ConfigMapFiles files;
    private final String configMap;
    private final Pods pods;
    private final List<Outline.Entry> posted;
    private final List<YamlMapping> resources = new ArrayList<>();

    private Manifests(Outline outline, ConfigMapFiles files, ManifestOptions options) {
        this.outline = outline;
        this.options = options;
        this.files = files;
        names = new ResourceNames(outline.name());
        // The ConfigMap is named by its content, because only a change to a Service's template makes a revision, and
        // the old revision must keep its own file.
        configMap = names.of(files.hash());
        pods = new Pods(options, files.volume(configMap), outline.variables());
        posted = posted(outline);
    }

    static List<Outline.Entry> posted(Outline outline) {
        return outline.feeds().stream()
                .filter(feed -> feed.sourceKind() == SourceKind.EVENTS)
                .toList();
    }

    static List<YamlMapping> of(Outline outline, ConfigMapFiles files, ManifestOptions options, boolean creates) {
        Manifests manifests = new Manifests(outline, files, options);
        files.into(manifests.add("v1", "ConfigMap", manifests.metadata(manifests.configMap)));
        if (creates) {
            manifests.addCreation();
        }
        if (options.schedule() != null) {
            manifests.addCronJob(options.schedule());
        } else {
            manifests.addJoin();
            manifests.addWaking();
            manifests.addAlwaysOn();
        }
        return manifests.resources;
    }

    /** The Job stays once it has finished, so that applying it again does not run it again. */
    private void addCreation() {
        YamlMapping pod = pods.job(List.of("create", files.pipelinePath()));
        add("batch/v1", "Job", metadata(names.of("create"))).andAt("spec.template", template(labels(), pod));
    }

    /** Adds the CronJob. Its SinkBinding selects the Jobs by label, since each Job has a different name. */
    private void addCronJob(CronSchedule schedule) {
        String name = names.ofCronJob();
        YamlMapping selected = labels().and("tenon.dev/workload", name);
        YamlMapping pod = pods.job(List.of("run", files.pipelinePath(), "--available-now", "--no-create"));
        YamlMapping job = YamlMapping.of("backoffLimit", JOB_RETRIES).and("template", template(selected, pod));
        if (postsEvents(outline)) {
            YamlMapping jobs = YamlMapping.of("apiVersion", "batch/v1").and("kind", "Job");
            addBinding(name, jobs.andAt("selector.matchLabels", selected));
        }
        add("batch/v1", "CronJob", metadata(name))
                .andAt("spec.schedule", schedule.text())
                .andAt("spec.timeZone", "Etc/UTC")
                .andAt("spec.concurrencyPolicy", "Forbid")
                .andAt("spec.jobTemplate", template(selected, job));
    }

    static boolean postsEvents(Outline outline) {
        return outline.to().contains("cloudevents") || outline.sides().containsValue("cloudevents");
    }

    private void addJoin() {
        if (posted.isEmpty()) {
            return;
        }
        String join = names.of("join");
        // The response timeout below follows the Broker's. Otherwise the activator would pass on an event that the
        // Broker has given up on and made a dead letter.
        List<String> arguments = serve("join", true);
        if (sleeps()) {
            arguments.addAll(List.of(
                    "--sleeps-for", Durations.format(options.tickPeriod().length())));
        }
        YamlMapping pod = pods.function(arguments)
                .and("responseStartTimeoutSeconds", Math.min(options.delivery().timeoutSeconds(), TIMEOUT_SECONDS));
        int least = sleeps() ? 0 : Math.max(1, options.scale().least());
        addBinding(join, Destinations.reference("serving.knative.dev/v1", "Service", join));
        addService(join, scale(least, options.scale().most()), pod);
        YamlMapping deadLetterSink = options.deadLetterSink() != null ? options.deadLetterSink() : addDeadLetters();
        DeliverySpec delivery = options.delivery();
        for (Triggers.Trigger trigger : Triggers.of(posted, names, options)) {
            addTrigger(trigger)
                    .andAt("spec.subscriber", Destinations.service(join))
                    .andAt("spec.delivery", delivery.fields(delivery.retries(), delivery.backoff(), deadLetterSink));
        }
    }

    private YamlMapping addTrigger(Triggers.Trigger trigger) {
        YamlMapping order = YamlMapping.of(
                "kafka.eventing.knative.dev/delivery.order", trigger.isOrdered() ? "ordered" : "unordered");
        return add(
                        "eventing.knative.dev/v1",
                        "Trigger",
                        metadata(trigger.name()).and("annotations", order))
                .and("spec", trigger.spec());
    }

    /** Adds the dead-letter Service. It scales down late, because its log is lost with its pod. */
    private YamlMapping addDeadLetters() {
        String name = names.of("dead-letters");
        addService(name, scale(0, 1).and("autoscaling.knative.dev/scale-down-delay", "1h"), pods.deadLetters());
        return Destinations.service(name);
    }

    /**
     * Whether the join may scale to zero. It may not if Tenon pulls a source, because that makes work without a
     * request, and only the join may advance time for posted events.
     */
    private boolean sleeps() {
        return options.scale().least() == 0
                && !posted.isEmpty()
                && outline.feeds().stream().allMatch(feed -> feed.isTable() || posted.contains(feed));
    }

    /** Alarms wake the join when something falls due, and a ping makes up for one that is lost. */
    private void addWaking() {
        if (!sleeps()) {
            return;
        }
        Alarms.DELAYS.forEach(delay -> addTrigger(Triggers.forAlarm(delay, names, options)));
        add("sources.knative.dev/v1", "PingSource", metadata(names.of("tick")))
                .andAt("spec.schedule", options.tickPeriod().schedule())
                .andAt("spec.sink", Destinations.service(names.of("join")));
    }

    /** Adds Deployments for pulled feeds, since no request would wake a pod. One ticks if there is no join Service. */
    private void addAlwaysOn() {
        boolean hasReader = needsReader(outline);
        if (hasReader) {
            addDeployment(names.of("reader"), options.scale().readers(), serve("join", posted.isEmpty()));
        }
        if (outline.feeds().stream().anyMatch(Outline.Entry::isInDatabase)) {
            addDeployment(names.of("cdc"), 1, serve("cdc", posted.isEmpty() && !hasReader));
        }
    }

    /** Whether a reader Deployment is needed. A table's file needs none, since the first pod to start loads it. */
    private static boolean needsReader(Outline outline) {
        return outline.feeds().stream()
                .anyMatch(feed -> !feed.isInDatabase()
                        && feed.sourceKind() != SourceKind.EVENTS
                        && !(feed.isTable() && feed.sourceKind() == SourceKind.FILE));
    }

    private List<String> serve(String role, boolean coordinates) {
        List<String> arguments = new ArrayList<>(List.of("serve", files.pipelinePath(), "--role", role, "--no-create"));
        if (coordinates) {
            arguments.add("--coordinate");
        }
        if (!posted.isEmpty()) {
            arguments.addAll(options.delivery().arguments());
        }
        return arguments;
    }

    private void addService(String name, YamlMapping scale, YamlMapping pod) {
        YamlMapping metadata =
                metadata(name).and("labels", labels().and("networking.knative.dev/visibility", "cluster-local"));
        YamlMapping template = template(labels(), pod.and("timeoutSeconds", TIMEOUT_SECONDS));
        add("serving.knative.dev/v1", "Service", metadata)
                .andAt("spec.template", template.andAt("metadata.annotations", scale));
    }

    private void addDeployment(String name, int replicas, List<String> arguments) {
        YamlMapping selected = labels().and("tenon.dev/workload", name);
        addBinding(name, Destinations.reference("apps/v1", "Deployment", name));
        add("apps/v1", "Deployment", metadata(name))
                .andAt("spec.replicas", replicas)
                .andAt("spec.selector.matchLabels", selected)
                .andAt("spec.template", template(selected, pods.alwaysOn(arguments)));
    }

    private static YamlMapping template(YamlMapping labels, YamlMapping spec) {
        return YamlMapping.at("metadata.labels", labels).and("spec", spec);
    }

    /** Adds a SinkBinding, which every role needs. It precedes its subject, or it would replace the first pods. */
    private void addBinding(String name, YamlMapping subject) {
        add("sources.knative.dev/v1", "SinkBinding", metadata(name))
                .andAt("spec.subject", subject.and("namespace", options.namespace()))
                .andAt("spec.sink", options.sink());
    }

    private YamlMapping add(String apiVersion, String kind, YamlMapping metadata) {
        YamlMapping resource =
                YamlMapping.of("apiVersion", apiVersion).and("kind", kind).and("metadata", metadata);
        resources.add(resource);
        return resource;
    }

    private YamlMapping metadata(String name) {
        return YamlMapping.of("name", name)
                .and("namespace", options.namespace())
                .and("labels", labels());
    }

    private YamlMapping labels() {
        return YamlMapping.of("app.kubernetes.io/name", "tenon").and("app.kubernetes.io/instance", names.whole());
    }

    private static YamlMapping scale(int least, int most) {
        return YamlMapping.of("autoscaling.knative.dev/min-scale", Integer.toString(least))
                .and("autoscaling.knative.dev/max-scale", Integer.toString(most));
    }
}
