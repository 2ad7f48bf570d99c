package dev.tenon.functions.sink;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.functions.cli.Secrets;
import dev.tenon.functions.event.HeaderValues;
import dev.tenon.join.step.Trace;
import dev.tenon.join.value.Timestamps;
import io.vertx.core.AsyncResult;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Sends a pipeline's output to {@code K_SINK}, one event each, several at a time. */
final class EventSink implements Sink {
    private static final int IN_FLIGHT = 16;
    private static final long PAGE_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final EventPoster poster;
    private final String source;
    private final Map<Output.Kind, String> types = new EnumMap<>(Output.Kind.class);

    /** The type is for the one kind of output that this sink was named for. */
    EventSink(EventPoster poster, String pipelineName, Output.Kind kind, String type) {
        this.poster = poster;
        this.source = "/tenon/" + pipelineName;
        types.put(Output.Kind.LATE, "dev.tenon.late");
        types.put(Output.Kind.REJECTED, "dev.tenon.rejected");
        types.put(Output.Kind.ARCHIVED, "dev.tenon.archive");
        types.put(Output.Kind.EXPECTATION, "dev.tenon.expectation");
        types.put(kind, HeaderValues.encode(type));
    }

    /** As Knative retries, and a redirect too: it says that the address is wrong, not the event. */
    static boolean isWorthRetrying(int status) {
        return status < 400 || status >= 500 || status == 404 || status == 408 || status == 409 || status == 429;
    }

    @Override
    public CompletableFuture<Delivery> send(long sequence, List<Output> outputs) {
        Page page = new Page(outputs);
        poster.execute(page::sendMore);
        return page.done;
    }

    private Map<String, String> headers(Output output) {
        Map<String, String> headers = new HashMap<>();
        headers.put("ce-id", output.id());
        headers.put("ce-source", source);
        headers.put("ce-type", requireNonNull(types.get(output.kind())));
        output.timeMicros().ifPresent(micros -> {
            if (Timestamps.inRange(micros)) {
                headers.put("ce-time", Timestamps.print(micros));
            }
        });
        Trace trace = output.trace();
        if (trace != null) {
            headers.put(Trace.NAME, trace.text());
            headers.put("ce-" + Trace.NAME, trace.text());
        }
        return headers;
    }

    /** One page on its way. Only the poster's event loop touches it. */
    private final class Page {
        final CompletableFuture<Delivery> done = new CompletableFuture<>();
        private final List<Output> outputs;
        private final List<Output> failed = new ArrayList<>();
        private final List<Output> refused = new ArrayList<>();
        private final long startNanos = System.nanoTime();
        private String problem = "";
        private int started;
        private int inFlight;
        private int failuresInARow;

        Page(List<Output> outputs) {
            this.outputs = outputs;
        }

        void sendMore() {
            while (started < outputs.size()
                    && inFlight < IN_FLIGHT
                    && failuresInARow < IN_FLIGHT
                    && System.nanoTime() - startNanos < PAGE_NANOS) {
                Output output = outputs.get(started++);
                inFlight++;
                poster.post(headers(output), output.json()).onComplete(reply -> {
                    inFlight--;
                    note(output, reply);
                    sendMore();
                });
            }
            if (inFlight == 0) {
                // Those not yet tried go first next time, so that events that always fail do not block them.
                List<Output> retry = new ArrayList<>(outputs.subList(started, outputs.size()));
                retry.addAll(failed);
                done.complete(
                        retry.isEmpty() && refused.isEmpty()
                                ? Delivery.ACCEPTED
                                : new Delivery(retry, refused, problem.isEmpty() ? "K_SINK is slow" : problem));
            }
        }

        private void note(Output output, AsyncResult<Integer> reply) {
            if (reply.succeeded() && reply.result() / 100 == 2) {
                failuresInARow = 0;
                return;
            }
            problem = reply.succeeded()
                    ? "K_SINK answered " + reply.result()
                    : "K_SINK cannot be reached: "
                            + Secrets.mask(String.valueOf(reply.cause().getMessage()));
            if (reply.failed() || isWorthRetrying(reply.result())) {
                failed.add(output);
                failuresInARow++;
            } else {
                refused.add(output);
            }
        }
    }
}
