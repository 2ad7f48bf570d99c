package dev.tenon.tools.cli;

import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.List;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@RegisterForReflection
@Command(
        header = "Prints a script that completes commands and options in bash and zsh.",
        footer = {
            "  source <(tenon completion bash)      # in ~/.bashrc",
            "  source <(tenon completion zsh)       # in ~/.zshrc"
        })
final class CompletionCommand implements Subcommand {
    @Parameters(arity = "0..1", paramLabel = "bash|zsh", description = "The shell; one script serves both.")
    String shell = "bash";

    private final Cli cli;

    CompletionCommand(Cli cli) {
        this.cli = cli;
    }

    @Override
    public void run(Terminal terminal) {
        if (!List.of("bash", "zsh").contains(shell)) {
            throw Failure.wrongCall("there is no completion for " + shell + ": choose bash or zsh");
        }
        terminal.print(AutoComplete.bash("tenon", cli.model(List.of(CommandCatalog.values()))));
    }
}
