package dev.tenon.blackbox.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tenon.blackbox.Broker;
import dev.tenon.blackbox.Event;
import dev.tenon.blackbox.Json;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Sink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** One case as it is played: what has been sent, what has come out, and the first thing that went wrong. */
final class Case {
    private static final String RESULT = "result";

    private final String title;
    private final String name;
    private final JsonNode spec;
    private final Faults faults;
    private final Random random;
    private final Map<String, String> outputsById = new HashMap<>();
    private final List<String> got = new ArrayList<>();
    private final List<String> wanted = new ArrayList<>();
    private int stepsChecked;
    private @Nullable AssertionError failure;

    Case(Path file, Faults faults) throws IOException {
        this.title = file.getFileName().toString().replaceFirst("\\.json$", "");
        this.spec = Json.parse(Files.readString(file));
        this.name = spec.required("pipeline").required("name").asText();
        this.faults = faults;
        this.random = new Random(faults.seed() * 31 + title.hashCode());
    }

    String title() {
        return title;
    }

    int steps() {
        return spec.required("steps").size();
    }

    /** Writes its pipeline, fed by CloudEvents, as JSON, which is YAML too. */
    Path writePipeline(Path folder) throws IOException {
        ObjectNode pipeline = spec.required("pipeline").deepCopy();
        pipeline.put("shards", faults.shards());
        pipeline.withObject("/to/cloudevents").put("type", RESULT);
        for (String section : List.of("sources", "tables")) {
            for (Map.Entry<String, JsonNode> feed : pipeline.path(section).properties()) {
                feed.getValue().withObject("/from/cloudevents").put("type", typeOf(feed.getKey()));
            }
        }
        return Files.writeString(folder.resolve(name + ".yaml"), pipeline.toString());
    }

    void send(int step, Broker broker) {
        attempt(step, () -> {
            List<Event> events = step(step)
                    .path("send")
                    .valueStream()
                    .map(event -> Event.of(
                            typeOf(event.required("to").asText()),
                            event.required("id").asText(),
                            event.required("data").toString()))
                    .toList();
            events.forEach(event -> broker.deliver(event, random));
            if (faults.redelivery()) {
                List<Event> again = new ArrayList<>(events);
                Collections.shuffle(again, random);
                again.subList(0, again.size() / 2).forEach(event -> broker.deliver(event, random));
            }
        });
    }

    void check(int step, boolean isLast, Sink sink, Replica replica) {
        attempt(step, () -> {
            JsonNode expected = step(step);
            expected.path("expect").forEach(row -> wanted.add(Canonical.of(row)));
            expected.path("late").forEach(id -> wanted.add("dev.tenon.late " + id.asText()));
            expected.path("rejected").forEach(id -> wanted.add("dev.tenon.rejected " + id.asText()));
            sink.take(name).forEach(this::note);
            if (isLast || !spec.path("check").asText().equals("total")) {
                assertThat(got).containsExactlyInAnyOrderElementsOf(wanted);
                got.clear();
                wanted.clear();
            }
            if (expected.has("stateRows")) {
                assertThat(replica.status(name).requiredAt("/state/rows").asLong())
                        .as("rows in state")
                        .isLessThanOrEqualTo(expected.get("stateRows").asLong());
            }
            stepsChecked++;
        });
    }

    void verdict() {
        if (failure != null) {
            throw failure;
        }
        assertThat(stepsChecked).as("steps checked").isGreaterThan(steps());
    }

    private void note(Sink.Received event) {
        boolean isResult = event.type().equals(RESULT);
        String output = isResult
                ? Canonical.of(event.data())
                : event.type() + " " + event.data().path("id").asText();
        String earlier = outputsById.putIfAbsent(event.type() + " " + event.id(), output);
        if (earlier == null) {
            got.add(output);
            return;
        }
        assertThat(output).as("outputs that share the id %s", event.id()).isEqualTo(earlier);
        assertThat(isResult && !faults.kills())
                .withFailMessage("sent twice, though nothing crashed: %s", output)
                .isFalse();
    }

    private void attempt(int step, Runnable action) {
        if (failure != null) {
            return;
        }
        try {
            action.run();
        } catch (AssertionError e) {
            failure = new AssertionError(
                    "%s, step %d, %s%n%s%n%s"
                            .formatted(
                                    title, step + 1, faults, spec.path("about").asText(), e.getMessage()),
                    e);
        }
    }

    private JsonNode step(int index) {
        return spec.path("steps").path(index);
    }

    private String typeOf(String feed) {
        return name + "." + feed;
    }
}
