package dev.tenon.tools.init;

import static java.util.Objects.requireNonNull;

import dev.tenon.connectors.file.FileSample;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.value.Durations;
import dev.tenon.core.value.Type;
import dev.tenon.engine.connector.Sample;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;

/** Writes the inferred joins as a pipeline file, with a comment on each guess. */
final class PipelineText {
    private static final Duration LEAST_WATERMARK = Duration.ofSeconds(5);

    private final List<String> lines = new ArrayList<>();

    private PipelineText() {}

    static String of(InferredJoins joins) {
        PipelineText text = new PipelineText();
        text.write(joins);
        return String.join("\n", text.lines) + "\n";
    }

    private void write(InferredJoins joins) {
        lines.add("# Guessed from sample data. Check the commented lines; tenon explain shows what they mean.");
        lines.add("name: "
                + YamlScalars.value(joins.profiles().stream()
                        .limit(2)
                        .map(SampleProfile::name)
                        .collect(Collectors.joining("-"))
                        .replace('_', '-')));
        if (joins.needsRetention()) {
            lines.add(YamlScalars.commented(
                    "retention: 24h", "a guess: how long a row waits where no time bounds the join"));
        }
        Map<Boolean, List<SampleProfile>> byIsTable = joins.profiles().stream()
                .collect(Collectors.partitioningBy(
                        profile -> joins.tableKey(profile).isPresent()));
        lines.add("sources:");
        requireNonNull(byIsTable.get(false)).forEach(this::source);
        List<SampleProfile> tables = requireNonNull(byIsTable.get(true));
        if (!tables.isEmpty()) {
            lines.add("tables:");
            tables.forEach(profile -> table(profile, joins.tableKey(profile).orElseThrow()));
        }
        lines.add("query: |");
        QueryText.lines(joins).forEach(line -> lines.add("  " + YamlScalars.withoutVariables(line)));
    }

    private void source(SampleProfile profile) {
        OptionalInt time = profile.time();
        columns(
                profile,
                time.isPresent()
                        ? SampleProfile.retyped(profile.schema(), time.getAsInt(), Type.TIMESTAMP)
                        : profile.schema());
        if (time.isPresent()) {
            time(profile, time.getAsInt());
        } else {
            profile.positions()
                    .filter(at -> profile.column(at).type() == Type.TIMESTAMP
                            && profile.trial().times(at).count()
                                    < profile.trial().rows())
                    .findFirst()
                    .ifPresent(at -> lines.add(YamlScalars.commented(
                            "    # time: "
                                    + YamlScalars.value(profile.column(at).name()),
                            "left out: it would reject the rows that have none (%d)"
                                    .formatted(profile.trial().rows()
                                            - profile.trial().times(at).count()))));
        }
        reading(profile);
    }

    private void time(SampleProfile profile, int position) {
        String time = "    time: " + YamlScalars.value(profile.column(position).name());
        boolean alone = profile.positions()
                        .filter(at -> profile.trial().times(at).count() > 0)
                        .count()
                == 1;
        lines.add(alone ? time : YamlScalars.commented(time, "the likeliest of several times"));
        if (profile.sample() instanceof Sample.OfTable) {
            // A table's rows are stored in no order, so they say nothing about the order of its future inserts.
            lines.add(YamlScalars.commented(
                    "    watermark: 1m", "a guess: how long after its time a row may be committed"));
        } else {
            watermark(profile.trial().times(position));
        }
        long ahead = profile.aheadMicros(position);
        if (ahead > Durations.micros(Duration.ofMinutes(30))) {
            lines.add(YamlScalars.commented(
                    "    max-ahead: " + Durations.format(RoundedDurations.withMargin(ahead)),
                    "some rows lie in the future"));
        }
    }

    private void watermark(DisorderEstimate disorder) {
        long worst = disorder.worstMicros();
        lines.add(YamlScalars.commented(
                "    watermark: " + Durations.format(worst == 0 ? LEAST_WATERMARK : RoundedDurations.withMargin(worst)),
                worst == 0
                        ? "the rows were in order"
                        : "rows were up to %s out of order".formatted(RoundedDurations.measured(worst))));
    }

    private void table(SampleProfile profile, int key) {
        columns(profile, profile.schema());
        lines.add(
                !profile.primaryKey().isEmpty()
                        ? "    key: " + YamlScalars.list(profile.primaryKey())
                        : YamlScalars.commented(
                                "    key: "
                                        + YamlScalars.list(
                                                List.of(profile.column(key).name())),
                                profile.changeEvents()
                                        ? "a guess: change events do not name the primary key"
                                        : profile.time().isPresent()
                                                ? "a table, as this is unique and its rows are far older than their partners"
                                                : "a table, as it has no time and this is unique"));
        if (profile.trial().changeTimes().worstMicros() > 0) {
            watermark(profile.trial().changeTimes());
        }
        reading(profile);
    }

    private void columns(SampleProfile profile, Schema schema) {
        lines.add("  " + YamlScalars.key(profile.name()) + ":");
        lines.add("    columns:");
        for (int position = 0; position < schema.columns().size(); position++) {
            Column column = schema.columns().get(position);
            String line = "      " + YamlScalars.key(column.name()) + ": " + declaration(column);
            String note = profile.notes().get(position);
            lines.add(note == null ? line : YamlScalars.commented(line, note));
        }
    }

    private static String declaration(Column column) {
        String type = column.type() == Type.TIMESTAMP && column.epochUnit() != ChronoUnit.MILLIS
                ? "timestamp(" + column.epochUnit().name().toLowerCase(Locale.ROOT) + ")"
                : column.type().isNested()
                        ? YamlScalars.value(column.type().label())
                        : column.type().label();
        List<String> path = ((Column.Field) column.reads()).path();
        String optional = column.isOptional() ? ", optional: true" : "";
        if (path.equals(List.of(column.name()))) {
            return optional.isEmpty() ? type : "{type: " + type + optional + "}";
        }
        boolean simple = path.stream().allMatch(step -> step.matches("[\\w-]+"));
        return "{type: %s, path: %s%s}"
                .formatted(type, simple ? YamlScalars.value(String.join(".", path)) : YamlScalars.list(path), optional);
    }

    private void reading(SampleProfile profile) {
        if (!profile.schema().nulls().isEmpty()) {
            lines.add(YamlScalars.commented(
                    "    nulls: " + YamlScalars.list(profile.schema().nulls()),
                    "seen among numbers or times; NULL in strings too"));
        }
        if (profile.sample() instanceof FileSample file && !file.encoding().equals(StandardCharsets.UTF_8)) {
            lines.add(
                    "    encoding: " + YamlScalars.value(file.encoding().name().toLowerCase(Locale.ROOT)));
        }
        String from = "    from: " + YamlScalars.setting(profile.sample().from());
        lines.add(profile.trial()
                .unreadable()
                .or(() -> profile.sample() instanceof Sample.OfTable table
                        ? Optional.of(table.advice())
                        : Optional.empty())
                .map(remark -> YamlScalars.commented(from, remark))
                .orElse(from));
    }
}
