package dev.tenon.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * Reads the command line, runs its command, and turns whatever goes wrong into a message and an exit status.
 *
 * @param serve is passed in, because the server is in a module that depends on this one
 */
public record Cli(Supplier<Subcommand> serve) {

    /** Runs the command that the arguments name, and returns the exit status. */
    public int execute(Terminal terminal, String... arguments) {
        try {
            dispatch(terminal, arguments);
            return 0;
        } catch (ParameterException wrong) {
            terminal.say(describe(wrong));
            return Failure.WRONG_CALL;
        } catch (IOException | RuntimeException | VirtualMachineError thrown) {
            return Errors.report(thrown, terminal);
        }
    }

    private void dispatch(Terminal terminal, String[] arguments) throws IOException {
        if (arguments.length > 0 && arguments[0].equals("help")) {
            dispatch(terminal, arguments.length > 1 ? new String[] {arguments[1], "--help"} : new String[] {"--help"});
            return;
        }
        if (arguments.length == 1 && (arguments[0].equals("--version") || arguments[0].equals("-V"))) {
            terminal.print("tenon " + version() + "\n");
            return;
        }
        ParseResult whole = model(needed(arguments)).parseArgs(arguments);
        ParseResult call = whole.hasSubcommand() ? whole.subcommand() : whole;
        CommandLine command = call.commandSpec().commandLine();
        if (whole.isVersionHelpRequested()) {
            terminal.print("tenon " + version() + "\n");
        } else if (whole.isUsageHelpRequested() || call.isUsageHelpRequested()) {
            terminal.print(command.getUsageMessage(Ansi.OFF));
        } else if (call.commandSpec().userObject() instanceof Subcommand subcommand) {
            OptionValues.checkLimits(terminal);
            subcommand.run(terminal);
        } else {
            throw Failure.wrongCall(
                    "name a command\n" + command.getUsageMessage(Ansi.OFF).stripTrailing());
        }
    }

    /** Reading a command's annotations takes time, so only help and a wrong call read them all. */
    private static List<CommandCatalog> needed(String[] arguments) {
        for (CommandCatalog entry : CommandCatalog.values()) {
            if (arguments.length > 0 && entry.word().equals(arguments[0])) {
                return List.of(entry);
            }
        }
        return List.of(CommandCatalog.values());
    }

    CommandLine model(List<CommandCatalog> commands) {
        // Each of picocli's optional converters loads a part of the JDK that no option here needs.
        System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
        // Picocli's search for Groovy would open every jar.
        System.setProperty("picocli.disable.closures", "true");
        CommandSpec root = CommandSpec.create().name("tenon").addOption(helpOption());
        root.addOption(OptionSpec.builder("-V", "--version")
                .versionHelp(true)
                .description("Prints the version.")
                .build());
        root.usageMessage()
                .header("SQL joins over event streams.")
                .synopsisSubcommandLabel("COMMAND")
                .commandListHeading("%nCommands:%n")
                .footerHeading("%nExamples:%n")
                .footer(
                        "  tenon init orders.csv payments.jsonl -o pipeline.yaml",
                        "  tenon run pipeline.yaml",
                        "  tenon run --help");
        CommandLine line = new CommandLine(root);
        for (CommandCatalog entry : commands) {
            CommandLine command = new CommandLine(entry.create(this));
            command.getCommandSpec().addOption(helpOption());
            command.getCommandSpec()
                    .usageMessage()
                    .footerHeading("%nExamples:%n")
                    .sortOptions(false)
                    .sortSynopsis(false);
            line.addSubcommand(entry.word(), command);
        }
        return line.setExpandAtFiles(false)
                .setUsageHelpWidth(100)
                .setUsageHelpLongOptionsMaxWidth(30)
                .setSeparator("=");
    }

    private static OptionSpec helpOption() {
        return OptionSpec.builder("-h", "--help")
                .usageHelp(true)
                .description("Prints this help.")
                .build();
    }

    private static String describe(ParameterException wrong) {
        CommandSpec command = wrong.getCommandLine().getCommandSpec();
        String message = String.valueOf(wrong.getMessage());
        if (wrong instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            // Show only the first argument, because what follows an unknown option may be a password.
            String first = unmatched.getUnmatched().get(0);
            if (unmatched.isUnknownOption()) {
                message = "there is no option " + first.split("=", 2)[0];
            } else {
                message = command.parent() == null ? "there is no command " + first : "one argument too many: " + first;
            }
            if (!unmatched.getSuggestions().isEmpty()) {
                message += "; did you mean " + String.join(" or ", unmatched.getSuggestions()) + "?";
            }
        }
        return message + "\n  see: " + command.qualifiedName() + " --help";
    }

    private static String version() throws IOException {
        try (InputStream text = Cli.class.getResourceAsStream("/dev/tenon/tools/version.txt")) {
            return new String(requireNonNull(text).readAllBytes(), UTF_8).strip();
        }
    }
}
