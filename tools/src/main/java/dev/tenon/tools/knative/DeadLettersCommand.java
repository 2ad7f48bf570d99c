package dev.tenon.tools.knative;

import dev.tenon.engine.pipeline.DeadLetters;
import dev.tenon.state.Store;
import dev.tenon.state.Stores;
import dev.tenon.tools.auth.OidcOptions;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.status.DeadLettersJson;
import dev.tenon.tools.why.Phrases;
import dev.tenon.tools.wiring.Addresses;
import dev.tenon.tools.wiring.PipelineFiles;
import dev.tenon.tools.wiring.RedisOption;
import dev.tenon.tools.wiring.StateLocation;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The {@code tenon dead-letters} command. With a pipeline it lists, resends or drops the stored dead letters, and
 * without one it serves as a Broker's dead-letter sink.
 */
@RegisterForReflection
@Command(
        header = "Lists what a pipeline has set aside, sends it again or drops it.",
        description = {
            "Dead letters are the results that the sink will never take, and the late and rejected rows that have no sink.",
            "With no PIPELINE it is a dead-letter sink for a Broker, which needs no state: it prints each event that is posted to it, in structured mode, so that it can be posted again as it is."
        },
        footer = {
            "  tenon dead-letters paid-orders.yaml",
            "  tenon dead-letters paid-orders.yaml --resend",
            "  tenon dead-letters --port 9000 > dead.jsonl"
        })
public final class DeadLettersCommand implements Subcommand {
    @Parameters(arity = "0..1", paramLabel = "PIPELINE", description = "The pipeline file, or the pipeline's name.")
    @Nullable
    String target;

    @Option(names = "--resend", description = "Puts them back in the outbox, under their ids.")
    boolean resend;

    @Option(names = "--clear", description = "Drops them for good.")
    boolean clear;

    @Mixin
    RedisOption redis = new RedisOption();

    @Mixin
    OidcOptions oidc = new OidcOptions();

    @Option(names = "--port", paramLabel = "N", description = "The port. Default: PORT, or 8080.")
    @Nullable
    String port;

    @Option(
            names = "--host",
            paramLabel = "ADDRESS",
            description = "The address to listen on. Default: 127.0.0.1, or 0.0.0.0 under Knative.")
    @Nullable
    String host;

    @Override
    public void run(Terminal terminal) throws IOException {
        if (target == null && (resend || clear)) {
            throw Failure.wrongCall("--resend and --clear need a PIPELINE, whose state has the dead letters");
        } else if (target == null) {
            DeadLetterSink.serve(Addresses.free(host, port, terminal), oidc.rule(), terminal);
            return;
        } else if (resend && clear) {
            throw Failure.wrongCall("give either --resend or --clear");
        } else if (port != null || host != null || oidc.rule().isPresent()) {
            throw Failure.wrongCall(
                    "--port, --host and --oidc-audience are for a dead-letter sink, which takes no PIPELINE");
        }
        PipelineFiles.Named named = PipelineFiles.named(target, terminal);
        StateLocation state = redis.stored(terminal, named.name(), Path.of(target));
        try (Stores stores = state.connect()) {
            Store store = stores.of(named.name());
            if (store.head(0, 0).header() == null) {
                throw named.hasNoStateIn(state);
            }
            manage(new DeadLetters(store), named.name(), terminal);
        }
    }

    private void manage(DeadLetters letters, String pipeline, Terminal terminal) {
        if (resend) {
            terminal.print("%s of %s went back to the outbox, which the pipeline's next tick sends\n"
                    .formatted(words(letters.resend()), pipeline));
        } else if (clear) {
            terminal.print("dropped %s of %s\n".formatted(words(letters.clear()), pipeline));
        } else {
            LongAdder count = new LongAdder();
            letters.forEach(entry -> entry.outputs().forEach(output -> {
                count.increment();
                terminal.print(DeadLettersJson.line(output, entry.atMicros(), entry.reason()) + "\n");
            }));
            terminal.say("%s has %s".formatted(pipeline, words(count.sum())));
        }
    }

    private static String words(long count) {
        return Phrases.count(count, "dead letter");
    }
}
