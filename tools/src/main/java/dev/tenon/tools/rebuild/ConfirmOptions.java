package dev.tenon.tools.rebuild;

import dev.tenon.tools.cli.Failure;
import io.quarkus.runtime.annotations.RegisterForReflection;
import picocli.CommandLine.Option;

/** The options of a command that destroys something. */
@RegisterForReflection
final class ConfirmOptions {
    @Option(names = "--yes", description = "Does it.")
    boolean yes;

    @Option(names = "--dry-run", description = "Prints the plan, and changes nothing.")
    boolean dryRun;

    @Option(names = "--json", description = "Prints the plan and the outcome as one JSON object.")
    boolean json;

    /** Whether to go ahead. A dry run ends the report and returns false, and a call without {@code --yes} fails. */
    boolean isGiven(CommandReport answer) {
        if (yes && !dryRun) {
            return true;
        }
        answer.end(false);
        if (!dryRun) {
            throw Failure.wrongCall("nothing was changed: add --yes to do it");
        }
        return false;
    }
}
