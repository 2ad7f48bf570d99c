package dev.tenon.engine.task;

import dev.tenon.engine.Output;
import dev.tenon.state.Store;
import dev.tenon.state.header.Header;
import dev.tenon.state.keyed.StateTransaction;
import dev.tenon.state.keyed.Tuning;
import java.util.ArrayList;
import java.util.List;

/** The changes to the state, and the output that is committed together with them. */
public final class Transaction extends StateTransaction {
    private final List<Output> outputs = new ArrayList<>();
    private boolean leavesRowsOut;

    public Transaction(
            Store store,
            long loadedVersion,
            long stateVersion,
            Header header,
            long nowMicros,
            int maxRows,
            Tuning tuning) {
        super(store, loadedVersion, stateVersion, header, nowMicros, maxRows, tuning);
    }

    @Override
    public Transaction evenWhenFull() {
        super.evenWhenFull();
        return this;
    }

    public List<Output> outputs() {
        return outputs;
    }

    /** Whether any of its outputs reports a late or rejected row. */
    public boolean leavesRowsOut() {
        return leavesRowsOut;
    }

    public void emit(Output output) {
        hold(output.data().size() + 64L);
        outputs.add(output);
        leavesRowsOut |= output.kind() == Output.Kind.LATE || output.kind() == Output.Kind.REJECTED;
    }
}
