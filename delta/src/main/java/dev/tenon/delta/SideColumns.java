package dev.tenon.delta;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.value.Type;
import dev.tenon.engine.archive.ArchiveCodec;
import java.util.List;

/** The columns of a table that takes something other than results. */
final class SideColumns {
    private SideColumns() {}

    public static DeltaTables.Target target(Pipeline pipeline, SideSink.Role role, DeltaTo to) {
        return new DeltaTables.Target(pipeline.name(), of(role), to);
    }

    private static List<Column> of(SideSink.Role role) {
        return switch (role) {
            case ARCHIVE -> ArchiveCodec.COLUMNS;
            case LATE -> report(Column.of("row", Type.JSON), Column.of("watermark", Type.TIMESTAMP));
            case REJECTED -> report(Column.of("reason", Type.STRING), Column.of("raw", Type.STRING));
        };
    }

    private static List<Column> report(Column third, Column fourth) {
        return List.of(Column.of("source", Type.STRING), Column.of("id", Type.STRING), third, fourth);
    }
}
