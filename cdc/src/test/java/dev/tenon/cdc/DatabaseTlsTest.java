package dev.tenon.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.testkit.Certificate;
import dev.tenon.testkit.MariaDbServer;
import dev.tenon.testkit.MySqlServer;
import dev.tenon.testkit.PostgresServer;
import dev.tenon.testkit.SqlServer;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Every connection uses TLS where the server offers it, with nothing said in the URL. */
class DatabaseTlsTest {
    private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a')";

    @Test
    void postgres() {
        try (PostgresServer server = PostgresServer.startLocal("ssl=on", "log_connections=on")) {
            server.sql("postgres", TABLE);
            follows(server, "postgres", server.url("postgres"));

            assertThat(server.log().lines().filter(line -> line.contains("connection authorized")))
                    .anyMatch(line -> line.contains("replication"))
                    .allMatch(line -> line.contains("SSL enabled"));
        }
    }

    @Test
    void mySqlAndMariaDbByEitherDriver() {
        Certificate certificate = Certificate.shared();
        try (SqlServer mariaDb =
                MariaDbServer.startLocal("ssl-cert=" + certificate.pem(), "ssl-key=" + certificate.key())) {
            for (SqlServer server : List.of(MySqlServer.shared(), mariaDb)) {
                String database = server.freshDatabase();
                server.sql(
                        database,
                        TABLE,
                        "CREATE USER guarded IDENTIFIED BY 'x' REQUIRE SSL",
                        "GRANT ALL ON *.* TO guarded");
                String url = server.url(database, "guarded", "x");

                follows(server, database, url);
                follows(server, database, url.replace("mysql:", "mariadb:") + "?sslMode=preferred");
                assertThatThrownBy(() -> follows(server, database, url + "?sslMode=disabled"))
                        .hasMessageContaining("cannot connect");
                assertThatThrownBy(() -> follows(server, database, url + "?sslMode=VERIFY_IDENTITY"))
                        .hasMessageContaining("the server's certificate is refused")
                        .hasMessageContaining("trust");
            }
        }
    }

    private static void follows(SqlServer server, String database, String url) {
        try (Rig rig = new Rig(Rig.lookup(Rig.kindOf(server), url, "t", "t.v")).start(true)) {
            rig.catchUp();
            server.sql(database, "UPDATE t SET v = '%s'".formatted(rig.pipeline.name()));
            assertThat(rig.row(1)).contains(rig.pipeline.name());
        }
    }
}
