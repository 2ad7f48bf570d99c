package dev.tenon.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Table;
import dev.tenon.core.spec.TableShape;
import dev.tenon.core.value.Type;
import dev.tenon.sql.ConnectorKinds;
import dev.tenon.sql.PipelineError;
import dev.tenon.sql.PipelineFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DatabaseSettingsTest {
    private static final TableShape CUSTOMERS = new TableShape(
            List.of(Column.of("unused", Type.DATE), Column.of("tier", Type.STRING), Column.of("ID", Type.LONG)),
            List.of("ID"));

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres://ann:pw@db/shop                                 | postgresql://db:5432/shop    | ann   | pw
            postgresql://ann:p%40s+s%@db:6432/shop?sslmode=require    | postgresql://db:6432/shop    | ann   | p@s+s%
            postgresql://ann:a/b?c@d:e@db/shop                        | postgresql://db:5432/shop    | ann   | a/b?c@d:e
            postgresql://ann:1234/x?y@db/shop                         | postgresql://db:5432/shop    | ann   | 1234/x?y
            jdbc:postgresql://[::1]/shop?user=ann@corp&password=p@w   | postgresql://[::1]:5432/shop | ann@corp | p@w
            mysql://ann@my_db/my%20shop                               | mysql://my_db:3306/my shop   | ann   | ''
            jdbc:mariadb://db:3307/shop?password=pw&user=ann          | mariadb://db:3307/shop       | ann   | pw
            """)
    void aUrlIsReadInEitherForm(String url, String shown, String user, String password) {
        DatabaseAddress address = DatabaseUrl.parse(url);
        assertThat(List.of(address.toString(), address.user(), address.password()))
                .containsExactly(shown, user, password);
    }

    @Test
    void theDatabaseSuppliesWhatIsLeftOut() throws IOException {
        Table inferred = load("from: {postgres: {url: 'postgresql://u:hidden@db/shop', table: customers}}");
        assertThat(inferred.schema().columns()).extracting(Column::name).containsExactly("tier", "ID");
        assertThat(inferred.key()).containsExactly(1);
        assertThat(inferred.watermark()).hasSeconds(1);
        assertThat(inferred.from()).hasToString("public.customers in postgresql://db:5432/shop");

        Table declared = load(
                "columns: {id: long, tier: string}, from: {mysql: {url: 'mysql://db/shop', table: '`a.b`.`c``d`'}}");
        assertThat(declared.key()).containsExactly(0);
        assertThat(declared.watermark()).hasSeconds(5);
        assertThat(((DatabaseTable) declared.from()).quotedName()).isEqualTo("`a.b`.`c``d`");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            from: {postgres: {url: 'mysql://u:hidden@db/shop', table: t}}                           | put it under mysql
            from: {postgres: {url: 'u:hidden@db/shop', table: t}}                                   | write it as postgresql://
            from: {postgres: {url: 'postgresql://u:hidden@db', table: t}}                           | names no database
            from: {mysql: {url: 'mysql://u:hidden@db/shop', table: a.b.c}}                          | SCHEMA.TABLE
            from: {mysql: {url: 'mysql://u:hidden@db/shop', table: t, options: {offset.storage: x}}} | sets the option offset.storage itself
                        from: {mysql: {url: 'mysql://u:hidden@db/shop', table: t, slot-may-fill-disk: true}}    | slot-may-fill-disk
            columns: {tier: string}, from: {mysql: {url: 'mysql://u:hidden@db/shop', table: t}}     | lack ID
            """)
    void anErrorGivesTheFixAndNoPassword(String table, String words) {
        assertThatThrownBy(() -> load(table))
                .isInstanceOf(PipelineError.class)
                .hasMessageContaining(words)
                .hasMessageNotContaining("hidden");
    }

    private Table load(String table) throws IOException {
        String text =
                "{name: p, sources: {o: {columns: {n: long}}}, tables: {t: {%s}}, query: SELECT t.tier FROM o JOIN t ON t.id = o.n}"
                        .formatted(table);
        return PipelineFile.load(
                        Files.writeString(folder.resolve("p.yaml"), text),
                        Map.of(),
                        new ConnectorKinds(
                                Map.of("postgres", DatabaseConnector::postgres, "mysql", DatabaseConnector::mysql)),
                        from -> CUSTOMERS)
                .tables()
                .get(0);
    }
}
