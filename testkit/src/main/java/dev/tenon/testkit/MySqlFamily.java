package dev.tenon.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** How MySQL and MariaDB are both started. */
final class MySqlFamily {
    private static final List<String> SETTINGS = List.of(
            "server-id=1",
            "log-bin=binlog",
            "binlog-format=ROW",
            "default-time-zone=+00:00",
            "character-set-server=utf8mb4",
            "performance-schema=OFF",
            "sync-binlog=0",
            "innodb-flush-log-at-trx-commit=2");

    private MySqlFamily() {}

    /** The image's administrator is root, and its set-up listens on no port: the user is made before anyone can ask. */
    static Daemon container(String image, int port, List<String> extraSettings) {
        ContainerDaemon daemon = new ContainerDaemon(
                image, port, Map.of("MYSQL_ROOT_PASSWORD", SqlServer.PASSWORD), options(port, extraSettings));
        daemon.addFile("/docker-entrypoint-initdb.d/user.sql", createUser());
        return daemon;
    }

    static LocalDaemon local(Path folder, String program, int port, List<String> extraSettings) {
        Path firstStatements = folder.resolve("user.sql");
        try {
            Files.writeString(firstStatements, createUser());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        List<String> command = command(
                program,
                folder,
                "--bind-address=127.0.0.1",
                "--socket=socket",
                "--skip-name-resolve",
                "--init-file=" + firstStatements);
        command.addAll(options(port, extraSettings));
        return new LocalDaemon(folder, command);
    }

    static List<String> command(String program, Path folder, String... options) {
        List<String> command =
                new ArrayList<>(List.of(Project.tool(program), "--no-defaults", "--datadir=" + folder.resolve("data")));
        // A server that starts deletes the temporary tables that it finds, also those of another.
        command.add("--tmpdir=" + folder);
        if (System.getProperty("user.name").equals("root")) {
            command.add("--user=root");
        }
        command.addAll(List.of(options));
        return command;
    }

    private static List<String> options(int port, List<String> extraSettings) {
        return Stream.of(List.of("port=" + port), SETTINGS, extraSettings)
                .flatMap(List::stream)
                .map(setting -> "--" + setting)
                .toList();
    }

    private static String createUser() {
        return """
                SET sql_log_bin = 0;
                CREATE USER IF NOT EXISTS %1$s IDENTIFIED BY '%2$s';
                GRANT ALL ON *.* TO %1$s WITH GRANT OPTION;
                """.formatted(SqlServer.USER, SqlServer.PASSWORD);
    }
}
