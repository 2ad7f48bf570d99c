package dev.tenon.blackbox;

import dev.tenon.testkit.Child;
import dev.tenon.testkit.Project;
import dev.tenon.testkit.Scratch;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.UUID;

/** A command line: {@code Command.tenon("run", file).in(folder).run().expectSuccess()}. */
public final class Command {
    private static final Path CAPTURES = Scratch.folder("captures");

    private final ProcessBuilder builder = new ProcessBuilder(new ArrayList<>());

    private Command(Object program) {
        builder.command().add(program.toString());
        builder.directory(Project.root().toFile());
        builder.environment().keySet().removeIf(Command::steersTenon);
        // Tests are short, and the optimising compiler would double their cost.
        env("TENON_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
        env("TENON_NATIVE", System.getProperty("tenon.native", "0"));
    }

    public static Command tenon(Object... arguments) {
        return of(Project.root().resolve("bin/tenon"), arguments);
    }

    public static Command of(Object program, Object... arguments) {
        return new Command(program).with(arguments);
    }

    /** Adds arguments; a collection adds each of its elements. */
    public Command with(Object... arguments) {
        for (Object argument : arguments) {
            if (argument instanceof Collection<?> several) {
                with(several.toArray());
            } else {
                builder.command().add(argument.toString());
            }
        }
        return this;
    }

    /** The working folder; by default the project's root. */
    public Command in(Path folder) {
        builder.directory(folder.toFile());
        return this;
    }

    public Command env(String name, String value) {
        builder.environment().put(name, value);
        return this;
    }

    /** The largest heap, such as {@code 256m}. */
    public Command withHeap(String size) {
        builder.environment().merge("TENON_JAVA_OPTS", " -Xmx" + size, String::concat);
        return this;
    }

    /** Runs it to its end, with nothing on standard input. */
    public Outcome run() {
        return start().finish();
    }

    /** Starts it, with standard input held open. May be called again for another process. */
    public Running start() {
        String name = UUID.randomUUID().toString();
        Path out = CAPTURES.resolve(name + ".out");
        Path err = CAPTURES.resolve(name + ".err");
        return new Running(Child.start(builder.redirectOutput(out.toFile()).redirectError(err.toFile())), out, err);
    }

    private static boolean steersTenon(String variable) {
        return variable.equals("PORT")
                || variable.startsWith("K_")
                || variable.startsWith("TENON_")
                || variable.startsWith("QUARKUS_");
    }
}
