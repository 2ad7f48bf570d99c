package dev.tenon.testkit;

import static java.util.Objects.requireNonNull;

import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.AbstractWaitStrategy;
import org.testcontainers.images.builder.Transferable;

/** A server in a container. Its port is the same inside and on loopback, so its address outlives a restart. */
final class ContainerDaemon implements Daemon {
    private final GenericContainer<?> container;

    ContainerDaemon(String image, int port, Map<String, String> environment, List<String> command) {
        ExposedPort exposed = ExposedPort.tcp(port);
        PortBinding binding = new PortBinding(Ports.Binding.bindIpAndPort("127.0.0.1", port), exposed);
        container = new GenericContainer<>(image);
        container.withEnv(environment);
        container.withCreateContainerCmdModifier(create ->
                requireNonNull(create.withExposedPorts(exposed).getHostConfig()).withPortBindings(binding));
        container.waitingFor(new NoWait());
        if (!command.isEmpty()) {
            container.withCommand(command.toArray(String[]::new));
        }
    }

    /** Whether servers go in containers: if a Docker on this machine answers, unless TENON_SERVERS says which. */
    static boolean wanted() {
        String choice = System.getenv().getOrDefault("TENON_SERVERS", "");
        return switch (choice) {
            case "local" -> false;
            case "docker" -> true;
            case "" -> Docker.ANSWERS;
            default -> throw new IllegalStateException("TENON_SERVERS is " + choice + ": set it to local or docker");
        };
    }

    void addFile(String path, String text) {
        container.withCopyToContainer(Transferable.of(text), path);
    }

    @Override
    public void start() {
        if (container.getContainerId() != null) {
            container
                    .getDockerClient()
                    .startContainerCmd(container.getContainerId())
                    .exec();
            return;
        }
        try {
            container.start();
        } catch (RuntimeException e) {
            throw new IllegalStateException("the container did not start:\n" + log(), e);
        }
    }

    @Override
    public boolean isAlive() {
        return container.isRunning();
    }

    @Override
    public void kill() {
        if (isAlive()) {
            container
                    .getDockerClient()
                    .killContainerCmd(container.getContainerId())
                    .exec();
            Await.until("the container ends", () -> !isAlive());
        }
    }

    @Override
    public String log() {
        return container.getLogs();
    }

    @Override
    public void close() {
        container.stop();
    }

    /** Asked once, and through the command first: Testcontainers takes seconds to find that there is no Docker. */
    private static final class Docker {
        static final boolean ANSWERS = commandAnswers()
                && DockerClientFactory.instance().isDockerAvailable()
                && Set.of("localhost", "127.0.0.1")
                        .contains(DockerClientFactory.instance().dockerHostIpAddress());

        private static boolean commandAnswers() {
            try (Child probe = Child.start(new ProcessBuilder("sh", "-c", "docker version >/dev/null 2>&1"))) {
                return probe.awaitExit() == 0;
            }
        }
    }

    /** Each fixture asks its server, in the server's protocol, whether it is ready. */
    private static final class NoWait extends AbstractWaitStrategy {
        @Override
        protected void waitUntilReady() {}
    }
}
