package dev.tenon.tools.wiring;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.state.Refusal;
import dev.tenon.state.Stores;
import io.quarkus.runtime.annotations.RegisterForReflection;
import picocli.CommandLine.Option;

/** {@code --no-create}, for the processes of a deployment. */
@RegisterForReflection
public final class CreateOption {
    @Option(
            names = "--no-create",
            description =
                    "Stops if the pipeline has no state, which tenon create makes. A deployment's processes have it.")
    boolean isForbidden;

    /** Under {@code --no-create}, fails if there is no state, since lost state would look like a new pipeline. */
    public void refuseIfMissing(Pipeline pipeline, Stores stores, StateLocation state) {
        if (isForbidden && !new StateAccess(stores.of(pipeline.name())).isWhole()) {
            throw new Refusal(
                    Refusal.Reason.STOPPED,
                    "%s has no state in %s, and a deployment's processes create none\n  if it had state, that is lost: restore it, or check that this is the right place\n  for a first deployment, or to go on without it: tenon create PIPELINE (in a cluster, tenon knative --create)"
                            .formatted(pipeline.name(), state));
        }
    }
}
