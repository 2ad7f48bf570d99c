package dev.tenon.functions.serve;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.state.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class CachedHealthCheckTest {
    private final AtomicBoolean inReach = new AtomicBoolean(true);

    @Test
    void aProbeDoesNotWaitForASlowStoreButGetsTheLastOutcome() {
        List<Runnable> slow = new ArrayList<>();
        CachedHealthCheck check = new CachedHealthCheck(inReach::get, slow::add, Clock.SYSTEM);
        inReach.set(false);
        assertThat(List.of(check.passes(), check.passes())).containsOnly(true);
        assertThat(slow).hasSize(1);

        slow.remove(0).run();
        assertThat(check.passes()).isFalse();
        inReach.set(true);
        slow.remove(0).run();
        assertThat(check.passes()).isTrue();
    }

    @Test
    void aQuickCheckCountsAtOnce() {
        CachedHealthCheck check = new CachedHealthCheck(inReach::get, Runnable::run, Clock.SYSTEM);
        inReach.set(false);
        assertThat(check.passes()).isFalse();
    }
}
