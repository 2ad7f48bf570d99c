package dev.tenon.tools.init;

import static dev.tenon.tools.cli.Terminals.QUIET;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.connectors.file.FileSample;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.TimeBound;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Source;
import dev.tenon.core.value.Type;
import dev.tenon.engine.Input;
import dev.tenon.engine.connector.Sample;
import dev.tenon.sql.PipelineFile;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.wiring.Connectors;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InitTest {
    private static final Instant NOW = Instant.parse("2025-01-01T00:00:00Z");
    private static final String ORDERS = """
            id,customer_id,amount,ts
            1,7,10.50,2024-03-01T10:00:00Z
            2,8,NA,2024-03-01T10:00:20Z
            3,7,3,2024-03-01T10:00:13Z
            """;
    private static final String PAYMENTS = """
            {"id":1,"orderId":"2","card":{"last4":"0042"},"paid_at":1709287260}
            {"id":2,"orderId":"1","card":{"last4":"1111"},"paid_at":1709287800}
            """;

    @TempDir
    Path folder;

    private String yaml = "";

    /** Takes names and contents in turn, and checks that the pipeline accepts every record of its samples. */
    private Pipeline init(String... namesAndContents) throws IOException {
        List<Path> files = new ArrayList<>();
        for (int i = 0; i < namesAndContents.length; i += 2) {
            files.add(Files.writeString(folder.resolve(namesAndContents[i]), namesAndContents[i + 1]));
        }
        List<Sample> samples = new ArrayList<>();
        for (Path file : files) {
            samples.add(FileSample.of(file, folder, UTF_8));
        }
        yaml = InitCommand.fromSamples(samples, NOW);
        Pipeline pipeline = PipelineFile.parse(folder.resolve("p.yaml").toString(), yaml, Map.of(), Connectors.kinds());
        for (Feed feed : pipeline.feeds()) {
            new FileSample(Path.of(((From.File) feed.from()).path()), "", StandardCharsets.UTF_8)
                    .decode(feed, input -> assertThat(input).as(yaml).isNotInstanceOf(Input.Unreadable.class));
        }
        return pipeline;
    }

    private static String change(String op, int id) {
        return "{\"before\":null,\"after\":{\"tier\":\"gold\",\"id\":%d},\"source\":{\"ts_ms\":1709280000000,\"lsn\":%d},\"op\":\"%s\"}\n"
                .formatted(id, id, op);
    }

    @Test
    void findsTheKeyOfWideFilesByItsNameOrItsValues() throws IOException {
        String names = IntStream.range(0, 300).mapToObj(at -> "X" + at).collect(Collectors.joining(","));
        String left = names.replace('X', 'a') + ",LAST\n" + "p,".repeat(300) + "k1\n" + "p,".repeat(300) + "k2\n";
        String right = names.replace('X', 'b') + ",id\n" + "q,".repeat(300) + "k1\n" + "q,".repeat(300) + "k2\n";

        init("orders.csv", left.replace("LAST", "buyer"), "customers.csv", right);
        assertThat(yaml).contains("ON c.id = o.buyer");
        init("orders.csv", left.replace("LAST", "customer_id").replace('k', 'z'), "customers.csv", right);
        assertThat(yaml).contains("ON c.id = o.customer_id");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ['a'] | [] | array<string>
            [1, null] | [2.5] | array<decimal>
            [{'sku': 'a', 'unit price': 1}] | [{'at': '2024-03-01', 'more': [[true]]}] | array<struct<sku: string, ~unit price~: long, at: date, more: array<array<boolean>>>>
            [{'a': 1, 'b': 1}] | [{'a': 2, 'b': [1]}] | array<struct<a: long, b: json>>
            [1] | ['a'] | json
            [] | [] | json
            [1] | {'a': 1} | json
            [1] | 2 | json
            """)
    void infersArraysAndKeepsJsonWhereShapesAreMixed(String first, String second, String type) throws IOException {
        String records = "{'id':1,'v':%s}\n{'id':2,'v':%s}\n".formatted(first, second);

        Feed feed = init("a.jsonl", records.replace('\'', '"')).feeds().get(0);

        assertThat(feed.schema().columns().get(1).type().label()).isEqualTo(type.replace('~', '`'));
    }

    @Test
    void infersAnArrayInACellAndAMapFromAnObjectOfManyFields() throws IOException {
        init("a.csv", "tags,note\n\"[\"\"x\"\"]\",[1]\n[],[sic]\n");
        assertThat(yaml).contains("tags: \"array<string>\"", "note: string");

        init(
                "b.jsonl",
                IntStream.range(0, 60)
                        .mapToObj(at -> "{\"counts\":{\"k%d\":1}}\n".formatted(at))
                        .collect(Collectors.joining()));
        assertThat(yaml).contains("counts: \"map<string, long>\"");
    }

    @Test
    void joinsTwoStreamsByTimeAndATableByKey() throws IOException {
        Pipeline pipeline =
                init("customers.csv", "id,name\n7,Ada\n8,Bo\n", "orders.csv", ORDERS, "payments.jsonl", PAYMENTS);
        assertThat(yaml)
                .contains(
                        "ON p.orderId = CAST(o.id AS STRING)",
                        "ON c.id = o.customer_id",
                        "card_last4: {type: string, path: card.last4}");
        assertThat(pipeline.sources())
                .extracting(Source::watermark)
                .containsExactly(Duration.ofSeconds(10), Duration.ofSeconds(5));
        assertThat(((JoinForm.Interval) pipeline.plan().all(Join.class).get(0).form()).bound())
                .isEqualTo(new TimeBound(0, 15 * 60_000_000L));
        assertThat(pipeline.plan().all(Join.class).get(1).form()).isInstanceOf(JoinForm.Lookup.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            zip        | 01234;98765                  | string
            id         | 9007199254740993;1           | long
            id         | 18446744073709551615;1       | string
            price      | 0.10;12;NA                   | decimal
            price      | "1,234.50";3                 | decimal
            size       | 1e-3;2                       | double
            paid       | TRUE;false                   | boolean
            account    | 1709287260                   | long
            created_at | 1709287260.5                 | timestamp(seconds)
            createdAt  | 1709287260000                | timestamp
            ts         | 1709287260000000             | timestamp(micros)
            ts         | 1709287260000000000          | timestamp(nanos)
            born       | 1990-01-01;1950-05-05        | date
            sent       | 03/04/2024 10:00;13/04/2024 10:00 | timestamp
            sent       | 03/04/2024 10:00             | string
            country    | NA;US                        | string
            """)
    void infersATypeThatLosesNothing(String name, String values, String type) throws IOException {
        init("data.csv", "row," + name + "\nr," + values.replace(";", "\nr,") + "\n");
        assertThat(yaml).containsPattern("(?m)^ +" + name + ": " + Pattern.quote(type) + "( +#.*)?$");
    }

    @Test
    void aValueBeyondTheScannedRecordsWidensItsColumn() throws IOException {
        Pipeline pipeline = init("data.csv", "a,b\n" + "1,2\n".repeat(100_001) + "1.5,x\n");
        assertThat(pipeline.sources().get(0).schema().columns())
                .extracting(Column::type)
                .containsExactly(Type.DECIMAL, Type.STRING);
    }

    @Test
    void oddNamesSurviveYamlAndSql() throws IOException {
        Pipeline pipeline = init(
                "2024 ${sales}.csv",
                "Order ID,x\n1,a\n1,b\n",
                "order.csv",
                "Order ID,from,a.b,\"q\"\"`: #\",${X},null,X\n1,a,b,c,d,e,f\n");
        assertThat(pipeline.plan().select())
                .extracting(Plan.Selected::name)
                .containsExactly("Order ID", "x", "from", "a.b", "q\"`: #", "${X}", "null", "order_X");
    }

    @Test
    void changeEventsBecomeATableThatIsJoinedAsOfTheRowsTime() throws IOException {
        Pipeline pipeline = init("customers.jsonl", change("c", 7) + change("u", 7) + "null\n", "orders.csv", ORDERS);
        assertThat(pipeline.tables().get(0).key()).containsExactly(1);
        assertThat(pipeline.plan().all(Join.class).get(0).form()).isInstanceOf(JoinForm.Temporal.class);
    }

    @Test
    void aColumnThatSomeEventsLackIsOptional() throws IOException {
        String events = change("c", 7).replace("\"tier\":\"gold\",", "") + change("u", 8);
        init(
                "customers.jsonl",
                events.replace("\"lsn\"", "\"connector\":\"postgresql\",\"lsn\""),
                "orders.csv",
                ORDERS);
        assertThat(yaml).contains("tier: {type: string, optional: true}");
    }

    @Test
    void flattenedEventsBecomeATableWithoutTheirAddedFields() throws IOException {
        Pipeline pipeline =
                init("customers.csv", "id,tier,__op,__deleted\n7,gold,c,false\n7,,d,true\n", "orders.csv", ORDERS);
        assertThat(pipeline.tables().get(0).schema().columns())
                .extracting(Column::name)
                .containsExactly("id", "tier");
    }

    @Test
    void changeEventsAloneAreNoPipeline() {
        assertThatThrownBy(() -> init("customers.jsonl", change("c", 7)))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("also needs a stream");
    }

    @Test
    void aRepeatingKeyWithoutTimesIsBoundedByRetention() throws IOException {
        Pipeline pipeline =
                init("orders.csv", ORDERS, "items.csv", "order_id,sku\n1,a\n1,b\n", "payments.jsonl", PAYMENTS);
        assertThat(pipeline.plan().all(Join.class).get(1).form()).isInstanceOf(JoinForm.Retention.class);
    }

    @Test
    void aFileWithNoKeyInCommonIsDeclaredButNotJoined() throws IOException {
        Pipeline pipeline = init("orders.csv", ORDERS, "colours.csv", "colour,size\nred,1\nblue,2\n");
        assertThat(pipeline.plan().all(Join.class)).isEmpty();
        assertThat(yaml).contains("-- colours is not joined");
    }

    @Test
    void choosesATimeThatRejectsNoRow() throws IOException {
        Source source = init("data.csv", "ts,due\n2024-01-01T00:00:00Z,2025-01-02T00:00:00Z\n,2025-01-03T00:00:00Z\n")
                .sources()
                .get(0);
        assertThat(source.time()).hasValue(1);
        assertThat(source.maxAhead()).hasDays(3);
    }

    @Test
    void theOutputFileReachesItsSamplesAndIsNeverOverwritten() throws IOException {
        InitCommand command = new InitCommand();
        Path orders = Files.writeString(folder.resolve("orders.csv"), ORDERS);
        command.inputs = List.of(Path.of("").toAbsolutePath().relativize(orders).toString());
        command.output = Files.createDirectory(folder.resolve("conf")).resolve("p.yaml");
        command.run(QUIET);
        assertThat(Files.readString(command.output)).contains("{path: ../orders.csv}");
        assertThatThrownBy(() -> command.run(QUIET)).isInstanceOf(Failure.class).hasMessageContaining("already exists");
    }

    @Test
    void customersWithACreationTimeAreStillATable() throws IOException {
        Pipeline pipeline = init(
                "orders.csv",
                ORDERS,
                "customers.csv",
                "id,name,created_at\n7,Ada,2020-01-01T00:00:00Z\n8,Bo,2019-05-01T00:00:00Z\n");
        assertThat(pipeline.plan().all(Join.class).get(0).form()).as(yaml).isInstanceOf(JoinForm.Lookup.class);
    }
}
