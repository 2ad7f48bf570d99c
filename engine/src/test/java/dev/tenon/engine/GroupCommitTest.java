package dev.tenon.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.state.Clock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class GroupCommitTest {
    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final List<Integer> commits = new ArrayList<>();
    private final GroupCommit group = new GroupCommit(this::commit, (inputs, refusal) -> {}, tasks::add, new Clock() {
        @Override
        public long nowMicros() {
            return 0;
        }

        @Override
        public void sleep(long micros) {
            request();
        }
    });

    /** One more request comes during any wait. */
    @Test
    void onlyASmallGroupThatFollowsASharedCommitWaitsForMore() {
        for (int requests : new int[] {1, 1, 2, 3, 20}) {
            for (int i = 0; i < requests; i++) {
                request();
            }
            tasks.remove().run();
        }

        assertThat(commits).containsExactly(1, 1, 2, 4, 20);
    }

    private void request() {
        var unused = group.submit(List.of(new Input.End(null)));
    }

    private CompletableFuture<Void> commit(List<Input> inputs) {
        commits.add(inputs.size());
        return CompletableFuture.completedFuture(null);
    }
}
