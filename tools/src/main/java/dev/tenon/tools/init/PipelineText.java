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

    static String of(InferredJoins chain) {
        PipelineText text = new PipelineText();
        text.write(chain);
        return String.join("\n", text.lines) + "\n";
    }

    private void write(InferredJoins chain) {
        lines.add("# Guessed from sample data. Check the commented lines; tenon explain shows what they mean.");
        lines.add("name: "
                + YamlScalars.value(chain.surveys().stream()
                        .limit(2)
                        .map(SampleProfile::name)
                        .collect(Collectors.joining("-"))
                        .replace('_', '-')));
        if (chain.needsRetention()) {
            lines.add(YamlScalars.commented(
                    "retention: 24h", "a guess: how long a row waits where no time bounds the join"));
        }
        Map<Boolean, List<SampleProfile>> byIsTable = chain.surveys().stream()
                .collect(Collectors.partitioningBy(
                        survey -> chain.tableKey(survey).isPresent()));
        lines.add("sources:");
        requireNonNull(byIsTable.get(false)).forEach(this::source);
        List<SampleProfile> tables = requireNonNull(byIsTable.get(true));
        if (!tables.isEmpty()) {
            lines.add("tables:");
            tables.forEach(survey -> table(survey, chain.tableKey(survey).orElseThrow()));
        }
        lines.add("query: |");
        QueryText.lines(chain).forEach(line -> lines.add("  " + YamlScalars.withoutVariables(line)));
    }

    private void source(SampleProfile survey) {
        OptionalInt time = survey.time();
        columns(
                survey,
                time.isPresent()
                        ? SampleProfile.retyped(survey.schema(), time.getAsInt(), Type.TIMESTAMP)
                        : survey.schema());
        if (time.isPresent()) {
            time(survey, time.getAsInt());
        } else {
            survey.positions()
                    .filter(at -> survey.column(at).type() == Type.TIMESTAMP
                            && survey.trial().times(at).count() < survey.trial().rows())
                    .findFirst()
                    .ifPresent(at -> lines.add(YamlScalars.commented(
                            "    # time: " + YamlScalars.value(survey.column(at).name()),
                            "left out: it would reject the rows that have none (%d)"
                                    .formatted(survey.trial().rows()
                                            - survey.trial().times(at).count()))));
        }
        reading(survey);
    }

    private void time(SampleProfile survey, int position) {
        String time = "    time: " + YamlScalars.value(survey.column(position).name());
        boolean alone = survey.positions()
                        .filter(at -> survey.trial().times(at).count() > 0)
                        .count()
                == 1;
        lines.add(alone ? time : YamlScalars.commented(time, "the likeliest of several times"));
        if (survey.sample() instanceof Sample.OfTable) {
            // A table's rows are stored in no order, so they say nothing about the order of its future inserts.
            lines.add(YamlScalars.commented(
                    "    watermark: 1m", "a guess: how long after its time a row may be committed"));
        } else {
            watermark(survey.trial().times(position));
        }
        long ahead = survey.aheadMicros(position);
        if (ahead > Durations.micros(Duration.ofMinutes(30))) {
            lines.add(YamlScalars.commented(
                    "    max-ahead: " + Durations.format(RoundedDurations.withRoom(ahead)),
                    "some rows lie in the future"));
        }
    }

    private void watermark(DisorderEstimate disorder) {
        long worst = disorder.worstMicros();
        lines.add(YamlScalars.commented(
                "    watermark: " + Durations.format(worst == 0 ? LEAST_WATERMARK : RoundedDurations.withRoom(worst)),
                worst == 0
                        ? "the rows were in order"
                        : "rows were up to %s out of order".formatted(RoundedDurations.measured(worst))));
    }

    private void table(SampleProfile survey, int key) {
        columns(survey, survey.schema());
        lines.add(
                !survey.primaryKey().isEmpty()
                        ? "    key: " + YamlScalars.list(survey.primaryKey())
                        : YamlScalars.commented(
                                "    key: "
                                        + YamlScalars.list(
                                                List.of(survey.column(key).name())),
                                survey.changeEvents()
                                        ? "a guess: change events do not name the primary key"
                                        : survey.time().isPresent()
                                                ? "a table, as this is unique and its rows are far older than their partners"
                                                : "a table, as it has no time and this is unique"));
        if (survey.trial().changeTimes().worstMicros() > 0) {
            watermark(survey.trial().changeTimes());
        }
        reading(survey);
    }

    private void columns(SampleProfile survey, Schema schema) {
        lines.add("  " + YamlScalars.key(survey.name()) + ":");
        lines.add("    columns:");
        for (int position = 0; position < schema.columns().size(); position++) {
            Column column = schema.columns().get(position);
            String line = "      " + YamlScalars.key(column.name()) + ": " + declaration(column);
            String note = survey.notes().get(position);
            lines.add(note == null ? line : YamlScalars.commented(line, note));
        }
    }

    private static String declaration(Column column) {
        String type = column.type() == Type.TIMESTAMP && column.epochUnit() != ChronoUnit.MILLIS
                ? "timestamp(" + column.epochUnit().name().toLowerCase(Locale.ROOT) + ")"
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

    private void reading(SampleProfile survey) {
        if (!survey.schema().nulls().isEmpty()) {
            lines.add(YamlScalars.commented(
                    "    nulls: " + YamlScalars.list(survey.schema().nulls()),
                    "seen among numbers or times; NULL in strings too"));
        }
        if (survey.sample() instanceof FileSample file && !file.encoding().equals(StandardCharsets.UTF_8)) {
            lines.add(
                    "    encoding: " + YamlScalars.value(file.encoding().name().toLowerCase(Locale.ROOT)));
        }
        String from = "    from: " + YamlScalars.setting(survey.sample().from());
        lines.add(survey.trial()
                .unreadable()
                .or(() -> survey.sample() instanceof Sample.OfTable table
                        ? Optional.of(table.advice())
                        : Optional.empty())
                .map(remark -> YamlScalars.commented(from, remark))
                .orElse(from));
    }
}
