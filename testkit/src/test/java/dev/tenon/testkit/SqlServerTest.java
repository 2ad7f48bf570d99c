package dev.tenon.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class SqlServerTest {
    @Test
    void postgresDecodesItsLog() {
        try (SqlServer server = PostgresServer.start("work_mem=7MB")) {
            keepsRowsThroughACrash(
                    server, "SELECT current_setting('wal_level'), current_setting('work_mem')", "logical|7MB");
        }
    }

    @Test
    void mariaDbLogsRows() {
        try (SqlServer server = MariaDbServer.start("default-time-zone=+05:30")) {
            keepsRowsThroughACrash(
                    server,
                    "SELECT @@log_bin, @@binlog_format, @@time_zone, version() LIKE '%MariaDB%'",
                    "1|ROW|+05:30|1");
        }
    }

    @Test
    void mySqlLogsRows() {
        try (SqlServer server = MySqlServer.start()) {
            keepsRowsThroughACrash(
                    server,
                    "SELECT @@log_bin, @@binlog_format, @@time_zone, version() LIKE '%MariaDB%'",
                    "1|ROW|+00:00|0");
        }
    }

    private static void keepsRowsThroughACrash(SqlServer server, String settingsQuery, String settings) {
        String db = server.freshDatabase();
        server.sql(db, "CREATE TABLE names (id int, name text)", "INSERT INTO names VALUES (1, 'Zoë'), (2, NULL)");
        server.kill();
        assertThatThrownBy(() -> server.sql(db, "SELECT 1")).isInstanceOf(IllegalStateException.class);
        server.restart();
        assertThat(server.sql(db, "SELECT * FROM names ORDER BY id")).isEqualTo("1|Zoë\n2|NULL");
        assertThat(server.sql(db, settingsQuery)).isEqualTo(settings);
    }
}
