package dev.tenon.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The benchmark's check must be able to fail. */
class QueryTest {
    private static Workload workload;
    private static List<String> right;

    @BeforeAll
    static void generate() throws IOException {
        workload = Workload.generate(100);
        right = Files.readAllLines(workload.file("orders")).stream()
                .map(QueryTest::withItsPayment)
                .toList();
    }

    @Test
    void theGeneratedFilesAndTheirJoinPass() throws IOException {
        Query.ORDERS.check(workload.file("orders"), workload);
        Query.PAYMENTS.check(workload.file("payments"), workload);
        checkJoin(right);
        assertThat(workload.payments()).isBetween(80, 99);
    }

    @Test
    void aMissingRowFails() {
        assertThatThrownBy(() -> checkJoin(right.subList(1, 100))).hasMessage("JOIN gave 99 rows, not 100");
    }

    @Test
    void aRepeatedRowFails() {
        assertThatThrownBy(() -> checkJoin(
                        Stream.concat(right.stream(), Stream.of(right.get(0))).toList()))
                .hasMessageContaining("twice");
    }

    @Test
    void aPaidOrderReportedAsUnpaidFails() {
        assertThatThrownBy(() -> checkJoin(right.stream()
                        .map(row -> row.replaceFirst("\"p-\\d+\"", "null"))
                        .toList()))
                .hasMessageContaining("wrong row");
    }

    private static void checkJoin(List<String> rows) throws IOException {
        Query.JOIN.check(Files.write(workload.file("results"), rows), workload);
    }

    private static String withItsPayment(String line) {
        Order order = Order.withId(line.replaceFirst(".*(o-\\d+).*", "$1"));
        return line.replace("}", ",\"payment_id\":" + (order.isPaid() ? '"' + order.paymentId() + '"' : "null") + "}");
    }
}
