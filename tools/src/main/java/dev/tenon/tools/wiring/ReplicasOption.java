package dev.tenon.tools.wiring;

import dev.tenon.tools.cli.Failure;
import io.quarkus.runtime.annotations.RegisterForReflection;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --min-replicas}, for the commands that commit. */
@RegisterForReflection
public final class ReplicasOption {
    @Option(
            names = "--min-replicas",
            paramLabel = "N",
            description =
                    "Acknowledges and sends only what N replicas of Redis have, so that a failover loses nothing. Default: 1 if it has any.")
    @Nullable
    String count;

    public StateLocation applyTo(StateLocation state) {
        if (count == null) {
            return state;
        }
        if (!count.matches("\\d{1,3}")) {
            throw Failure.wrongCall("--min-replicas " + count + " is not a number of replicas: write one such as 1");
        }
        int replicas = Integer.parseInt(count);
        if (replicas > 0 && !state.isRedis()) {
            throw Failure.wrongCall(
                    "--min-replicas counts the replicas of a Redis: add --redis URL, or set TENON_REDIS");
        }
        return state.replicatedTo(replicas);
    }
}
