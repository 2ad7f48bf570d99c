package dev.tenon.functions.knative;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Somebody else's service, which records what it is sent. */
public final class Subscriber {
    public record Arrival(Event event, Instant time) {}

    private final Scheduler scheduler;
    private final List<Arrival> arrivals = new ArrayList<>();
    private int status = 202;
    private Duration delay = Duration.ZERO;

    Subscriber(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    public void answer(int withStatus, Duration after) {
        status = withStatus;
        delay = after;
    }

    /** With every copy, and whatever the answer was. */
    public List<Arrival> arrivals() {
        return arrivals;
    }

    /** One for each id. All copies must have the same data. */
    public List<Event> events() {
        Map<String, Event> byId = new LinkedHashMap<>();
        for (Arrival arrival : arrivals) {
            Event event = arrival.event();
            assertThat(byId.computeIfAbsent(event.id(), id -> event).data()).isEqualTo(event.data());
        }
        return List.copyOf(byId.values());
    }

    void receive(Network.Call call) {
        arrivals.add(new Arrival(Event.in(call.request()).orElseThrow(), scheduler.now()));
        int answer = status;
        scheduler.after(delay, () -> call.answer(answer));
    }
}
