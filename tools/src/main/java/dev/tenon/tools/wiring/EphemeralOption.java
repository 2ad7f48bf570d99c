package dev.tenon.tools.wiring;

import io.quarkus.runtime.annotations.RegisterForReflection;
import picocli.CommandLine.Option;

/** {@code --ephemeral}, for the commands that commit. */
@RegisterForReflection
public final class EphemeralOption {
    @Option(
            names = "--ephemeral",
            description =
                    "Accepts that state may be lost: in a Redis that does not keep it on disk, or with no Redis in this process.")
    boolean isGiven;

    public StateLocation applyTo(StateLocation state) {
        return isGiven ? state.ephemeral() : state;
    }
}
