package dev.tenon.state.header;

import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.List;

/** What the header knows of the rows that one side of a join keeps. */
public final class BufferState {
    /** Rows before this time are due: a sweep removes them, and none is added. */
    public long keepFrom = Times.BEGINNING;

    /** Oldest first; rows are added to the last. */
    public final List<Segment> segments = new ArrayList<>();

    public long rows() {
        long rows = 0;
        for (Segment segment : segments) {
            rows += segment.live;
        }
        return rows;
    }

    public long bytes() {
        long bytes = 0;
        for (Segment segment : segments) {
            bytes += segment.bytes;
        }
        return bytes;
    }
}
