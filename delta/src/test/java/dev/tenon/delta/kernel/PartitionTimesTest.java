package dev.tenon.delta.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.state.Clock;
import dev.tenon.state.MemoryStores;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.StructType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.TimeZone;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Isolated("it sets the JVM's zone")
class PartitionTimesTest {
    @TempDir
    Path home;

    /** Each of these machines' zones skips the value. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Europe/Berlin | timestamp     | 2023-03-26 02:15:00.000001  | UTC        | 2023-03-26T02:15:00.000001Z
            Europe/Berlin | timestamp     | 2023-03-26T02:15:00.000000Z | Asia/Tokyo | 2023-03-26T02:15:00Z
            Europe/Berlin | timestamp     | 2023-03-26 02:15:00         | Asia/Tokyo | 2023-03-25T17:15:00Z
            Europe/Berlin | timestamp_ntz | 2023-03-26 02:15:00         | Asia/Tokyo | 2023-03-25T17:15:00Z
            Pacific/Apia  | date          | 2011-12-30                  | UTC        | 2011-12-30
            """)
    void theMachinesZoneMovesNoValue(String machine, String type, String stored, String feedZone, String read)
            throws IOException {
        Lake lake = new Lake(home.resolve("lake"), new StructType().add("id", LongType.LONG));
        AddFile file = lake.add("{'id':1}").get(0).action();
        String field = "{'name':'%s','type':'%s','nullable':true,'metadata':{}}";
        String schema = "{'type':'struct','fields':[%s,%s]}"
                .formatted(field.formatted("p", type), field.formatted("id", "long"));
        lake.write(
                "{'protocol':{'minReaderVersion':3,'minWriterVersion':7,'readerFeatures':['timestampNtz'],'writerFeatures':['timestampNtz']}}",
                "{'metaData':{'id':'t','format':{'provider':'parquet','options':{}},'schemaString':'%s','partitionColumns':['p'],'configuration':{}}}"
                        .formatted(schema.replace("'", "\\'")),
                "{'add':{'path':'%s','size':%d,'partitionValues':{'p':'%s'},'modificationTime':0,'dataChange':true}}"
                        .formatted(file.getPath(), file.getSize(), stored));

        TimeZone before = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone(machine));
        try (Replica reader =
                new Replica(home, new MemoryStores(Clock.SYSTEM), """
                name: reader
                sources:
                  events: {columns: {id: long, p: %s}, timezone: %s, from: {delta: {path: lake}}}
                query: SELECT * FROM events
                """.formatted(type.replace("_ntz", ""), feedZone))) {
            assertThat(reader.follow().catchUp().results).containsExactly("{'id':1,'p':'" + read + "'}");
        } finally {
            TimeZone.setDefault(before);
        }
    }
}
