package dev.tenon.delta;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Setting;
import dev.tenon.core.spec.To;
import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads the connector's keys in a pipeline file. */
final class DeltaSettings {
    private static final Duration DEFAULT_COMMIT_EVERY = Duration.ofSeconds(10);
    private static final Pattern URL = Pattern.compile("[a-zA-Z][\\w+.-]+:/.*");
    private static final Pattern COLUMN_NAME = Pattern.compile("[^ ,;{}()\\n\\t=]+");

    private DeltaSettings() {}

    static From from(Setting value) {
        Setting.Keys settings =
                value.mapping().allow("path", "starting-version", "starting-timestamp", "skip-change-commits");
        Optional<? extends Setting> version = settings.optional("starting-version");
        Optional<? extends Setting> time = settings.optional("starting-timestamp");
        if (version.isPresent() && time.isPresent()) {
            throw time.get()
                    .errorAtKey("starting-version and starting-timestamp both say where to begin", "remove one");
        }
        return new DeltaFrom(
                path(settings),
                version.stream()
                        .mapToLong(given -> given.wholeNumber(0, 900_000_000))
                        .findFirst(),
                time.stream().mapToLong(DeltaSettings::micros).findFirst(),
                settings.optional("skip-change-commits").map(Setting::flag).orElse(false));
    }

    static To to(Setting value, Plan plan) {
        Setting.Keys settings = value.mapping().allow("path", "partition-by", "commit-every");
        checkNames(value, plan);
        return new DeltaTo(
                path(settings),
                settings.optional("partition-by")
                        .map(columns -> partitions(columns, plan))
                        .orElse(List.of()),
                settings.optional("commit-every").map(Setting::duration).orElse(DEFAULT_COMMIT_EVERY));
    }

    private static String path(Setting.Keys settings) {
        Setting path = settings.required("path", "lake/orders");
        if (URL.matcher(path.text()).matches()) {
            throw path.error(
                    path.name() + " is a URL, but Tenon reaches Delta tables only as folders",
                    "write the path of a folder, on a local disk or a mounted volume");
        }
        return path.path();
    }

    private static long micros(Setting value) {
        Long micros = Timestamps.parse(value.text().strip(), ZoneOffset.UTC);
        if (micros == null) {
            throw value.isNot("a time", "write, for example: 2025-03-01T00:00:00Z");
        }
        return micros;
    }

    private static void checkNames(Setting place, Plan plan) {
        Set<String> seen = new HashSet<>();
        for (Plan.Selected column : plan.select()) {
            if (!COLUMN_NAME.matcher(column.name()).matches()
                    || !seen.add(column.name().toLowerCase(Locale.ROOT))) {
                throw place.errorAtKey(
                        "a Delta table cannot have the result's column \"%s\"".formatted(column.name()),
                        "name it with AS: without spaces or any of ,;{}()= and unlike the others in more than case");
            }
        }
    }

    private static List<String> partitions(Setting value, Plan plan) {
        List<String> names = value.list().stream()
                .map(item -> partition(item, plan))
                .distinct()
                .toList();
        if (names.size() == plan.select().size()) {
            throw value.error(
                    value.name() + " names every column of the result", "leave one out, for the files to hold");
        }
        return names;
    }

    /** Checks a partition column. Its values are text in the log, which readers agree on only for these types. */
    private static String partition(Setting item, Plan plan) {
        Plan.Selected column = plan.select().get(item.resultColumn(plan));
        Type type = column.expr().type();
        if (!Set.of(Type.STRING, Type.LONG, Type.DATE, Type.BOOLEAN).contains(type)) {
            throw item.error(
                    "%s is a %s, which cannot name a partition".formatted(column.name(), type.label()),
                    "use a string, long, date or boolean; for days, select CAST(ts AS DATE) AS day");
        }
        return column.name();
    }
}
