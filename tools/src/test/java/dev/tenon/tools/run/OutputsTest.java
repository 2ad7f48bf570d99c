package dev.tenon.tools.run;

import static dev.tenon.tools.run.Job.row;
import static dev.tenon.tools.run.Job.values;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.tenon.tools.archive.Desk;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands, on a pipeline with several {@code outputs}. */
class OutputsTest {
    private static final String FEEDS = """
            name: shop
            sources:
              orders: {columns: {id: string, ts: timestamp}, time: ts, watermark: 1m, from: {file: orders.jsonl}}
              payments: {columns: {id: string, ts: timestamp}, time: ts, watermark: 1m, from: {file: payments.jsonl}}
            views:
              paid: %s
            """.formatted(Job.PAID_WITHIN_TEN_MINUTES);

    private static final String OUTPUTS = """
            outputs:
              every: {query: SELECT id FROM orders, to: {file: every.csv}}
              unpaid: {query: SELECT id FROM paid WHERE paid IS NULL, to: console}
              paid:
                query: SELECT paid AS payment FROM paid WHERE paid IS NOT NULL
                to: {file: paid.jsonl}
                expect: [{name: not-three, check: payment <> 'o3', otherwise: quarantine}]
            rejected: {file: rejected.jsonl}
            """;

    private final Desk desk;

    OutputsTest(@TempDir Path folder) {
        desk = new Desk(folder)
                .write("orders.jsonl", row("o1", 0) + row("o2", 1) + row("o3", 2))
                .write("payments.jsonl", row("o1", 1) + row("o3", 3))
                .write("p.yaml", FEEDS + OUTPUTS);
    }

    @Test
    void eachOutputGoesToItsOwnPlaceAndIsCountedAndRefreshed() {
        desk.write("p.yaml", FEEDS + OUTPUTS + "shards: 2");
        desk.tenon("check @p.yaml").succeeded();
        Desk.Done run = desk.tenon("run @p.yaml --state @state").succeeded();
        assertThat(run.err()).contains("5 read");
        assertThat(values(run.lines())).containsExactly("o2");
        assertThat(desk.read("every.csv")).containsExactly("id", "o1", "o2", "o3");
        assertThat(desk.read("paid.jsonl")).containsExactly("{\"payment\":\"o1\"}");
        assertThat(desk.read("rejected.jsonl")).singleElement().asString().contains("outputs.paid", "not-three");
        assertThat(desk.tenon("status @p.yaml --state @state").succeeded().out())
                .contains("every: 3 results", "unpaid: 1 result", "paid: 1 result", "not-three, of the output paid");
        assertThat(desk.tenon("status @p.yaml --state @state --json")
                        .succeeded()
                        .out()
                        .replace(" ", ""))
                .contains("\"every\":3");

        desk.write("paid.jsonl", "{\"payment\":\"wrong\"}\n");
        Desk.Done rehearsal = desk.tenon("refresh @p.yaml --state @state --rehearse @trial");
        assertThat(rehearsal.err()).contains("a refresh would change the target");
        assertThat(desk.read("trial/every/every.csv")).hasSize(4);
        desk.tenon("refresh @p.yaml --state @state --yes").succeeded();
        assertThat(desk.read("paid.jsonl")).containsExactly("{\"payment\":\"o1\"}");
        assertThat(desk.read("every.csv")).hasSize(4);
    }

    @Test
    void twoDeltaTablesEachGetTheirOwnColumns() {
        desk.write("p.yaml", FEEDS + """
                outputs:
                  every: {query: "SELECT id, ts FROM orders", to: {delta: {path: every}}}
                  paid: {query: SELECT paid FROM paid WHERE paid IS NOT NULL, to: {delta: {path: paid}}}
                """).write("expected.jsonl", "{\"paid\":\"o1\"}\n{\"paid\":\"o3\"}\n");
        desk.tenon("run @p.yaml").succeeded();
        desk.tenon("compare @paid @expected.jsonl").succeeded();
        desk.tenon("compare @every @orders.jsonl").succeeded();
        assertThat(desk.tenon("compare @p.yaml @orders.jsonl").err()).contains("has several outputs: name the file");
        assertThat(desk.tenon("compact @p.yaml").succeeded().out()).contains("every: ", "paid: ");
    }

    @Test
    void eachOutputIsPostedWithItsOwnTypeAndOneThatIsRefusedBecomesItsDeadLetters() throws IOException {
        List<String> taken = new CopyOnWriteArrayList<>();
        HttpServer sink = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        sink.createContext("/", exchange -> {
            String type = exchange.getRequestHeaders().getFirst("ce-type");
            taken.add(type + " " + new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            exchange.sendResponseHeaders(type.equals("refused") ? 400 : 202, -1);
            exchange.close();
        });
        sink.start();
        try {
            desk.write("p.yaml", FEEDS + """
                    outputs:
                      unpaid: {query: SELECT id FROM paid WHERE paid IS NULL, to: {cloudevents: {type: unpaid}}}
                      first: {query: SELECT id FROM orders WHERE id = 'o1', to: {cloudevents: {type: refused}}}
                    """);
            Desk.Done run = desk.tenon(
                    "run @p.yaml --state @state",
                    Map.of("K_SINK", "http://127.0.0.1:" + sink.getAddress().getPort()));
            assertThat(run.err()).contains("refused 1 output for good");
        } finally {
            sink.stop(0);
        }
        assertThat(taken).containsExactlyInAnyOrder("unpaid {\"id\":\"o2\"}", "refused {\"id\":\"o1\"}");
        assertThat(desk.tenon("dead-letters @p.yaml --state @state").succeeded().lines())
                .singleElement()
                .asString()
                .contains("\"output\":\"first\"");
    }

    @Test
    void explainAndWhyShowEachOutput() {
        assertThat(desk.tenon("explain @p.yaml").succeeded().out())
                .containsSubsequence("output every", "select: ", "output unpaid", "output paid", "to: file");
        assertThat(desk.tenon("why @p.yaml --key o1").succeeded().out())
                .contains("the output every", "the output paid");
        assertThat(desk.tenon("replay @p.yaml").err()).contains("--output with one of every, unpaid, paid");
    }

    @Test
    void theWaitingResultsOfARemovedOutputAreKeptUntilItIsBack() {
        String file = FEEDS + "outputs:\n  every: {query: SELECT id FROM orders, to: {file: every.csv}}\n";
        String extra = "  extra: {query: SELECT id FROM payments, to: %s}\n";
        String call = "run @p.yaml --available-now --state @state";
        desk.write("p.yaml", file + extra.formatted("{cloudevents: {type: extra}}"));
        assertThat(desk.tenon(call, Map.of("TENON_AWAIT_SINK", "true")).status())
                .isOne();

        assertThat(desk.write("p.yaml", file).tenon(call).err()).contains("no longer in the pipeline");
        assertThat(desk.tenon("dead-letters @p.yaml --state @state").succeeded().lines())
                .hasSize(2)
                .allMatch(letter -> letter.contains("\"output\":\"extra\""));

        desk.write("p.yaml", file + extra.formatted("{file: extra.csv}"));
        desk.tenon("dead-letters @p.yaml --state @state --resend").succeeded();
        desk.tenon(call).succeeded();
        assertThat(desk.read("extra.csv")).containsExactlyInAnyOrder("id", "o1", "o3");
        assertThat(desk.read("every.csv")).containsExactly("id", "o1", "o2", "o3");
    }

    @Test
    void manifestsBindASinkIfAnyOutputPostsAndRefuseAFileOrAPassword() {
        String posted = """
                name: shop
                sources:
                  orders: {columns: {id: string}, from: {cloudevents: {type: order}}}
                outputs:
                  one: {query: SELECT id FROM orders, to: {cloudevents: {type: one}}}
                  two: {query: SELECT id FROM orders, to: %s}
                """;
        String call = "knative @p.yaml --image example.org/tenon:1";
        desk.write("p.yaml", posted.formatted("console"));
        assertThat(desk.tenon(call).succeeded().out()).contains("kind: SinkBinding");
        desk.write("p.yaml", posted.formatted("{file: two.jsonl}"));
        assertThat(desk.tenon(call).err()).contains("results go to a file");
        desk.write("p.yaml", posted.formatted("{kafka: {bootstrap: b, topic: t, options: {ssl.key.password: hush}}}"));
        Desk.Done refused = desk.tenon(call);
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.out() + refused.err()).contains("password").doesNotContain("hush");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {a: {query: SELECT id FROM orders}, b: {query: SELECT id FROM paid}}        | would both be printed
            {a: {query: SELECT id FROM orders, to: {file: x}}, b: {query: SELECT id FROM paid, to: {file: x}}} | same place as the output a
            {a: {query: SELECT id FROM orders}, b: {query: SELECT id FROM paid, to: {file: orders.jsonl}}} | own results
            {a: {query: SELECT id FROM orders}, b: {query: SELECT nothing FROM paid}}   | p.yaml:7:64
            {a: {query: SELECT id FROM orders}}~to: console                             | has no top-level to
            {a b: {query: SELECT id FROM orders}}                                       | not a name for an output
            {a: {to: console}}                                                          | has no query
            {}                                                                          | outputs is empty
            """)
    void aFaultInTheOutputsIsNamed(String outputs, String words) {
        desk.write("p.yaml", FEEDS + "outputs: " + outputs.replace('~', '\n'));
        Desk.Done done = desk.tenon("explain @p.yaml");
        assertThat(done.status()).isEqualTo(2);
        assertThat(done.err()).contains(words);
    }
}
