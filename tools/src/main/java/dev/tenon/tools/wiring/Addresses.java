package dev.tenon.tools.wiring;

import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Terminal;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/** Finds the address on which a server listens, from {@code --host}, {@code --port} and the environment. */
public final class Addresses {
    private static final int LAST_PORT = 65_535;

    private Addresses() {}

    /** Checks that the address can be bound. Quarkus would find out only after booting, and print a stack trace. */
    public static InetSocketAddress free(@Nullable String host, @Nullable String port, Terminal terminal) {
        String name = host != null ? host : terminal.isKnativeService() ? "0.0.0.0" : "127.0.0.1";
        String digits = port != null ? port : terminal.variable("PORT").orElse("8080");
        if (!digits.matches("\\d{1,5}") || Integer.parseInt(digits) > LAST_PORT) {
            throw Failure.wrongCall((port != null ? "--port " : "PORT ") + digits
                    + " is not a port: give a number from 0 to " + LAST_PORT);
        }
        // A ServerSocket would listen, and whoever waits for the port would take the server to be up.
        try (Socket probe = new Socket()) {
            InetAddress ip = InetAddress.getAllByName(name)[0];
            probe.setReuseAddress(true);
            probe.bind(new InetSocketAddress(ip, Integer.parseInt(digits)));
            return new InetSocketAddress(ip, probe.getLocalPort());
        } catch (UnknownHostException unknown) {
            throw Failure.wrongCall(
                    "--host " + name + " is not an address: give one of this machine's, or 0.0.0.0 for all");
        } catch (IOException taken) {
            throw Failure.failed("cannot listen on %s, port %s: %s\n  choose another with --port or --host"
                    .formatted(name, digits, taken.getMessage()));
        }
    }
}
