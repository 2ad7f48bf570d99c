package dev.tenon.tools.run;

import static dev.tenon.tools.run.Job.PAID_WITHIN_TEN_MINUTES;
import static dev.tenon.tools.run.Job.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Sink;
import dev.tenon.engine.Status;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.formats.Decoders;
import dev.tenon.state.Clock;
import dev.tenon.state.RedisStores;
import dev.tenon.state.Stores;
import dev.tenon.testkit.RedisServer;
import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whose state and output a run over files may touch. */
class RunOwnershipTest {
    private static final String SAMPLES = "--input orders=@o.jsonl --input payments=@p.jsonl";

    private Job job;

    @BeforeEach
    void writeSamples(@TempDir Path folder) {
        job = new Job(folder).append("o.jsonl", row("sample", 0)).append("p.jsonl", row("sample", 1));
    }

    @Test
    void ofTwoRunsAtOnceOnlyOneWritesTheOutput() {
        ofFiles("to: {file: out.jsonl}")
                .append(
                        "o.jsonl",
                        IntStream.range(0, 5000).mapToObj(n -> row("o" + n, n)).collect(Collectors.joining()));

        CompletableFuture<Desk.Done> other = CompletableFuture.supplyAsync(() -> job.call(""));
        List<Desk.Done> both = List.of(job.call(""), other.join());

        assertThat(job.desk.read("out.jsonl")).hasSize(5001).doesNotHaveDuplicates();
        assertThat(both)
                .filteredOn(done -> done.err().contains("nothing was read"))
                .hasSize(1);
    }

    @Test
    void aFinishedRunSaysHowToStartAfreshAndKeepsItsOutput() {
        ofFiles("to: {file: out.jsonl}").call("").succeeded();

        assertThat(job.call("").succeeded().err())
                .contains("has already finished", "to start afresh: tenon drop p.yaml");
        assertThat(Job.values(job.desk.read("out.jsonl"))).containsExactly("sample sample");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "shards: 2"})
    void aTrialLeavesTheLiveStateAsItWas(String more) {
        ofEvents(more);
        serve(engine -> {
            engine.open(Feed::from);
            order(engine);
        });
        Status before = job.status();

        assertIsTrial(job.call(SAMPLES));
        assertThat(job.status()).isEqualTo(before);
    }

    @Test
    void aTrialLeavesNoEndedStateForTheFirstDeployment() {
        assertIsTrial(ofEvents("").call(SAMPLES));
        assertIsTrial(job.call(SAMPLES));
        serve(engine -> assertThat(engine.status().sources().values()).noneMatch(Status.FeedStatus::ended));
    }

    @Test
    void aCopyOfThePipelineThatNamesFilesIsATrialToo() {
        ofEvents("");
        serve(engine -> engine.open(Feed::from));
        assertIsTrial(ofFiles("").call(""));
    }

    @Test
    void aStateThatDoesNotNameItsEndlessSourcesIsKnownByItsEvents() {
        ofEvents("");
        serve(RunOwnershipTest::order);
        assertIsTrial(ofFiles("").call(""));
    }

    @Test
    void aTrialDoesNotReplaceTheLiveOutput() {
        ofEvents("to: {file: out.jsonl}").append("out.jsonl", "{}\n");
        serve(engine -> engine.open(Feed::from));

        Desk.Done done = job.call(SAMPLES);

        assertThat(done.status()).isEqualTo(2);
        assertThat(done.err()).contains("out.jsonl, an output of the live " + job.name);
        assertThat(job.desk.read("out.jsonl")).containsExactly("{}");
    }

    @Test
    void theLastRunOfAScheduleGoesOnFromItsState() {
        ofEvents("").append("o.jsonl", row("unpaid", 2));
        job.call(SAMPLES + " --available-now").succeeded();

        assertThat(Job.values(job.call(SAMPLES).succeeded().lines())).containsExactly("unpaid null");
    }

    private static void assertIsTrial(Desk.Done done) {
        assertThat(Job.values(done.succeeded().lines())).containsExactly("sample sample");
        assertThat(done.err()).contains("orders is an endless source", "its own state in memory");
    }

    private Job ofFiles(String more) {
        return job.of("from: {file: o.jsonl}", "from: {file: p.jsonl}", PAID_WITHIN_TEN_MINUTES, more);
    }

    private Job ofEvents(String more) {
        return job.of(
                "from: {cloudevents: {type: o}}", "from: {cloudevents: {type: p}}", PAID_WITHIN_TEN_MINUTES, more);
    }

    private void serve(Consumer<Engine> steps) {
        Pipeline pipeline = job.desk.pipeline("p.yaml");
        Sink sink = (sequence, outputs) -> CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);
        try (Stores stores = RedisStores.connect(RedisServer.shared().url())) {
            steps.accept(new Engine(
                    pipeline, stores.of(job.name), sink, Clock.SYSTEM, EngineSettings.DEFAULT, Runnable::run));
        }
    }

    private static void order(Engine engine) {
        FeedDecoder orders = Decoders.of(engine.pipeline().sources().get(0));
        byte[] json = row("live", 0).getBytes(UTF_8);
        engine.ingest(List.of(orders.decode(new Origin.Event("/test", "1"), json, FeedDecoder.NO_ATTRIBUTES)))
                .join();
    }
}
