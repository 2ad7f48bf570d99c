package dev.tenon.functions;

import dev.tenon.functions.training.Training;
import dev.tenon.tools.cli.HeapSizing;
import dev.tenon.tools.cli.OutOfMemory;
import dev.tenon.tools.cli.StopSignal;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.cli.VirtualMachine;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.io.IOException;
import java.util.logging.Level;
import java.util.logging.Logger;

/** The entry point. The command line is read before Quarkus boots, so that only {@code serve} pays for it. */
@QuarkusMain
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws IOException {
        silenceTraces();
        // Netty's pools then grow by 1 MB at a time and not by 4, which still holds a usual commit.
        System.getProperties().putIfAbsent("io.netty.allocator.maxOrder", "7");
        String training = System.getProperty("tenon.training");
        if (training != null) {
            Training.run(/* serves= */ training.equals("serve"));
            StopSignal.exit(0);
        }
        HeapSizing.watch();
        OutOfMemory.watch();
        StopSignal.exit(Commands.execute(Terminal.system(), arguments));
    }

    /** Until Quarkus boots, every log level is on, so libraries would format an unread trace for each record. */
    private static void silenceTraces() {
        if (VirtualMachine.isNative()) {
            Logger.getLogger("").setLevel(Level.WARNING);
        } else {
            // Asking for a logger would start the log manager, which opens every jar.
            System.getProperties().putIfAbsent("logging.initial-configurator.min-level", "WARNING");
        }
    }
}
