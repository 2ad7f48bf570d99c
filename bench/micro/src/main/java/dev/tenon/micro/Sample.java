package dev.tenon.micro;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.JsonRecord;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.sql.PipelineFile;
import java.nio.file.Path;
import java.util.Map;

/** One order and its payment, in the pipeline of the HTTP workload. */
final class Sample {
    static final Plan PLAN = PipelineFile.load(Path.of("bench/peers/workloads/http.yaml"), Map.of())
            .plan();
    static final Scan ORDERS = PLAN.all(Scan.class).get(0);
    static final Scan PAYMENTS = PLAN.all(Scan.class).get(1);
    static final String ORDER = """
            {"order_id":"o-100000001","customer_id":48213,"amount":129.95,"ts":"2024-03-01T00:00:00.001Z"}""";
    static final String PAYMENT = """
            {"payment_id":"p-100000001","order_id":"o-100000001","ts":"2024-03-01T00:00:31.250Z"}""";

    private Sample() {}

    static Row row(Scan scan, String json) {
        try {
            RowDecoder decoder = new RowDecoder(scan.feed().schema());
            return Row.of(json.hashCode(), scan, decoder.decode(JsonRecord.of(json.getBytes(UTF_8)), name -> null));
        } catch (BadRow bad) {
            throw new IllegalStateException(bad);
        }
    }
}
