package dev.tenon.tools.sink;

import dev.tenon.engine.Output;
import dev.tenon.engine.decode.RedactedReasons;
import java.util.Objects;

/** What a log may say of an output: its id and its reason, and never its row. */
final class LogRedaction {

    private LogRedaction() {}

    static String name(Output output) {
        return switch (output.kind()) {
            case RESULT -> "the result " + output.id();
            case ARCHIVED -> "the archive's record " + output.id();
            case EXPECTATION -> "the report of a breach " + output.id();
            case LATE -> "the late " + row(output);
            case REJECTED -> "the rejected " + row(output);
        };
    }

    /** Why a row was late or rejected, or how an expectation was broken. */
    static String reason(Output report) {
        return switch (report.kind()) {
            case RESULT, ARCHIVED -> "it has no sink";
            case LATE -> "it is behind the watermark " + field(report, "watermark");
            case REJECTED -> RedactedReasons.withoutValues(field(report, "reason"));
            case EXPECTATION ->
                field(report, "reason") + (report.row().text("id") == null ? "" : ", in row " + field(report, "id"));
        };
    }

    private static String row(Output report) {
        return "row %s of %s".formatted(field(report, "id"), field(report, "source"));
    }

    private static String field(Output report, String name) {
        return Objects.requireNonNullElse(report.row().text(name), "");
    }
}
