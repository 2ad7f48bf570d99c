package dev.tenon.tools.wiring;

import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Terminal;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --redis} and {@code --state}, for every command that touches state. */
@RegisterForReflection
public final class RedisOption {
    @Option(
            names = "--redis",
            paramLabel = "URL",
            description = "The Redis that holds the state, such as redis://localhost:6379. Default: TENON_REDIS.")
    @Nullable
    String url;

    @Option(
            names = "--state",
            paramLabel = "DIR",
            description =
                    "The folder that holds the state, in place of a Redis. Default: .tenon/state beside the pipeline file.")
    @Nullable
    Path folder;

    /** Whether {@code --redis} or {@code --state} is on the command line. */
    public boolean isGiven() {
        return url != null || folder != null;
    }

    /** Returns the Redis that is named, or else the memory of this process. */
    public StateLocation location(Terminal terminal) {
        if (url != null && folder != null) {
            throw Failure.wrongCall("--redis and --state are two places for the state: give one of them");
        }
        return StateLocation.of(
                url != null || folder != null
                        ? url
                        : terminal.variable("TENON_REDIS").orElse(null));
    }

    /**
     * Returns the state's location for a command that runs pipelines.
     *
     * @param files the pipeline files, by pipeline name
     * @param mustLast whether state goes to disk even if no place is named
     */
    public StateLocation toRun(
            Terminal terminal, Map<String, Path> files, EphemeralOption ephemeral, boolean mustLast) {
        StateLocation named = ephemeral.applyTo(location(terminal));
        if (folder != null && named.isEphemeral()) {
            throw Failure.wrongCall(
                    "--state keeps the state on disk, and --ephemeral in the process: give one of them");
        }
        boolean isOnDisk = !named.isRedis() && !named.isEphemeral() && (mustLast || folder != null);
        return isOnDisk ? named.onDisk(new StateFolders(files, folder, true)) : named;
    }

    /** Returns the state's location for a command that inspects or amends it. The {@code file} may be just a name. */
    public StateLocation stored(Terminal terminal, String name, Path file) {
        return stored(terminal, Map.of(name, file));
    }

    public StateLocation stored(Terminal terminal, Map<String, Path> files) {
        StateLocation named = location(terminal);
        if (named.isRedis()) {
            return named;
        }
        StateFolders folders = new StateFolders(files, folder, false);
        // The user may just have forgotten --redis. Going on would then mistake a live pipeline's replication slots or
        // consumer groups for leftovers.
        if (folder == null && !folders.wereUsed()) {
            throw Failure.failed(
                    "%s has no state in %s\n  if its state is in a Redis, add --redis URL, or set TENON_REDIS\n  if it is in another folder, add --state DIR"
                            .formatted(String.join(" or ", files.keySet()), folders));
        }
        return named.onDisk(folders);
    }

    /** Returns the location of the stored state, or the memory of this process if there is none. */
    public StateLocation storedIfAny(Terminal terminal, String name, Path file) {
        StateLocation named = location(terminal);
        StateFolders folders = new StateFolders(Map.of(name, file), folder, false);
        return !named.isRedis() && (folder != null || folders.haveState()) ? named.onDisk(folders) : named;
    }
}
