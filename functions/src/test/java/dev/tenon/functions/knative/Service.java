package dev.tenon.functions.knative;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A Knative Service. Requests go to the latest of its revisions that has been ready. */
public final class Service {
    private final Cluster cluster;
    private final String name;
    private final List<Revision> revisions = new ArrayList<>();
    private boolean refusesPods;
    private int busyPods = 1;

    Service(Cluster cluster, String name) {
        this.cluster = cluster;
        this.name = name;
    }

    public int revisions() {
        return revisions.size();
    }

    /** Those that exist now, whether starting, ready or draining. */
    public List<Pod> pods() {
        return allPods().stream().filter(Pod::exists).toList();
    }

    /** All that there have been. */
    public List<Pod> allPods() {
        return revisions.stream().flatMap(revision -> revision.pods().stream()).toList();
    }

    /** The time that its pods have existed since this moment, added up. */
    public Duration podTimeSince(Instant from) {
        return allPods().stream().map(pod -> pod.timeSince(from)).reduce(Duration.ZERO, Duration::plus);
    }

    /** While set, no new pod is admitted, as under a full quota. Those that exist run on. */
    public void refusePods(boolean refuses) {
        refusesPods = refuses;
    }

    /** Has the autoscaler ask for this many pods whenever it wants any, as it does under load. */
    public void scaleWhenBusy(int pods) {
        busyPods = pods;
    }

    String name() {
        return name;
    }

    boolean refusesPods() {
        return refusesPods;
    }

    int busyPods() {
        return busyPods;
    }

    /** A change to the template or to its binding makes a revision, which starts one pod to prove itself. */
    void reconcile(JsonNode template, Optional<JsonNode> binding) {
        if (revisions.isEmpty() || !revisions.get(revisions.size() - 1).isOf(template, binding)) {
            Revision revision =
                    new Revision(cluster, this, "%s-%05d".formatted(name, revisions.size() + 1), template, binding);
            revisions.add(revision);
            revision.wake();
        }
    }

    boolean isReady() {
        return revisions.get(revisions.size() - 1).hasBeenReady();
    }

    boolean routesTo(Revision revision) {
        return routed().equals(Optional.of(revision));
    }

    void receive(Network.Call call) {
        routed().ifPresentOrElse(revision -> revision.receive(call), () -> call.answer(404));
    }

    private Optional<Revision> routed() {
        return revisions.stream().filter(Revision::hasBeenReady).reduce((earlier, later) -> later);
    }
}
