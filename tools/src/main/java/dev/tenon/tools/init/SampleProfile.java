package dev.tenon.tools.init;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.value.Durations;
import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import dev.tenon.engine.connector.Sample;
import dev.tenon.tools.cli.Failure;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The schema and statistics of one sample, inferred without regard to the others.
 *
 * @param notes remarks on columns, by position
 * @param changeKey the likely key, where the records are change events
 */
record SampleProfile(
        String name,
        Sample sample,
        Schema schema,
        Map<Integer, String> notes,
        OptionalInt changeKey,
        TrialDecode trial,
        long nowMicros) {
    static SampleProfile of(String name, Sample sample, Instant now) throws IOException {
        if (sample instanceof Sample.OfTable table) {
            List<Column> columns = table.shape().columns().stream()
                    .map(column -> Column.of(
                            column.name(), table.shape().nestedTypes().getOrDefault(column.name(), column.type())))
                    .toList();
            OptionalInt key = IntStream.range(0, columns.size())
                    .filter(at -> table.key().contains(columns.get(at).name()))
                    .findFirst();
            return tried(name, sample, Schema.of(columns), new HashMap<>(), key, now);
        }
        SampleFields fields = new SampleFields();
        sample.scan(fields);
        List<String> changed = fields.changedFields().orElse(List.of());
        OptionalInt changeKey = changed.isEmpty() ? OptionalInt.empty() : OptionalInt.of(likelyKey(name, changed));
        Map<List<String>, TypeInference> evidence =
                changeKey.isPresent() ? decodedChanges(sample, changed, changeKey.getAsInt()) : fields.leaves();
        if (evidence.isEmpty()) {
            throw Failure.wrongCall(sample.name() + " has no columns: give CSV with a header, or JSON objects");
        }
        Schema schema = schema(evidence);
        Map<Integer, String> notes = new HashMap<>();
        List<TypeInference> byPosition = List.copyOf(evidence.values());
        IntStream.range(0, byPosition.size())
                .filter(at -> byPosition.get(at).hasAmbiguousDates())
                .forEach(at ->
                        notes.put(at, "day or month first? To say: {type: timestamp, format: \"dd/MM/yyyy HH:mm\"}"));
        return tried(name, sample, schema, notes, changeKey, now);
    }

    private static SampleProfile tried(
            String name, Sample sample, Schema guessed, Map<Integer, String> notes, OptionalInt changeKey, Instant now)
            throws IOException {
        Schema schema = guessed;
        // The loop ends because each round widens a column or makes it optional, and a string holds anything.
        while (true) {
            TrialDecode trial = TrialDecode.of(
                    sample,
                    changeKey.isPresent()
                            ? TrialDecode.asTable(schema, changeKey.getAsInt())
                            : TrialDecode.asSource(schema));
            if (trial.refusedColumns().isEmpty() && trial.lackingColumns().isEmpty()) {
                return new SampleProfile(
                        name,
                        sample,
                        schema,
                        notes,
                        changeKey,
                        trial,
                        TimeUnit.MILLISECONDS.toMicros(now.toEpochMilli()));
            }
            for (int position : trial.lackingColumns()) {
                schema = replaced(schema, position, optional(schema.columns().get(position)));
            }
            for (Map.Entry<Integer, String> refused : trial.refusedColumns().entrySet()) {
                Type tried = schema.columns().get(refused.getKey()).type();
                Type wider = tried == Type.LONG ? Type.DECIMAL : tried.isNested() ? Type.JSON : Type.STRING;
                if (wider == Type.STRING) {
                    notes.put(refused.getKey(), "left as text, because " + refused.getValue());
                }
                schema = retyped(schema, refused.getKey(), wider);
            }
        }
    }

    private static int likelyKey(String feed, List<String> fields) {
        return IntStream.range(0, fields.size())
                .boxed()
                .min(Comparator.comparing((Integer at) -> !fields.get(at).equalsIgnoreCase("id"))
                        .thenComparing(at -> !NameHints.refersTo(fields.get(at), feed, "id"))
                        .thenComparing(at -> !NameHints.suggestsKey(fields.get(at))))
                .orElseThrow();
    }

    /** Infers types after Debezium's logical types are decoded, so that a decimal is not taken for base64 text. */
    private static Map<List<String>, TypeInference> decodedChanges(Sample sample, List<String> names, int key)
            throws IOException {
        Map<List<String>, TypeInference> evidence = new LinkedHashMap<>();
        names.forEach(name -> evidence.put(List.of(name), new TypeInference()));
        List<TypeInference> byPosition = List.copyOf(evidence.values());
        Schema texts = Schema.of(names.stream()
                .map(name -> optional(Column.of(name, Type.STRING)))
                .toList());
        sample.decode(
                TrialDecode.asTable(texts, key),
                input -> TrialDecode.rowOf(input).ifPresent(values -> {
                    for (int position = 0; position < values.length; position++) {
                        if (values[position] instanceof String text) {
                            byPosition.get(position).jsonLiteral(text);
                        }
                    }
                }));
        return evidence;
    }

    private static Schema schema(Map<List<String>, TypeInference> evidence) {
        UniqueNames names = new UniqueNames();
        List<Column> columns = new ArrayList<>();
        Set<String> nulls = new TreeSet<>();
        evidence.forEach((path, seen) -> {
            String name =
                    String.join("_", path).replaceAll("[\\p{C}\\p{Z}]+", " ").strip();
            Column column = seen.column(names.take(name.isEmpty() ? "unnamed" : name), path);
            columns.add(column);
            if (column.type() != Type.STRING && column.type() != Type.JSON) {
                nulls.addAll(seen.nullWords());
            }
        });
        return new Schema(List.copyOf(columns), ZoneOffset.UTC, nulls);
    }

    static Schema retyped(Schema schema, int position, Type type) {
        Column old = schema.columns().get(position);
        return replaced(
                schema, position, new Column(old.name(), type, old.reads(), old.epochUnit(), null, old.isOptional()));
    }

    private static Column optional(Column column) {
        return new Column(column.name(), column.type(), column.reads(), column.epochUnit(), column.format(), true);
    }

    private static Schema replaced(Schema schema, int position, Column column) {
        List<Column> columns = new ArrayList<>(schema.columns());
        columns.set(position, column);
        return new Schema(List.copyOf(columns), schema.timezone(), schema.nulls());
    }

    boolean changeEvents() {
        return changeKey.isPresent();
    }

    /** Returns the primary key of a database table, or an empty list for other samples. */
    List<String> primaryKey() {
        return sample instanceof Sample.OfTable table ? table.key() : List.of();
    }

    Column column(int position) {
        return schema.columns().get(position);
    }

    IntStream positions() {
        return IntStream.range(0, schema.columns().size());
    }

    /** The likeliest event time among the columns that every row fills. */
    OptionalInt time() {
        return positions()
                .filter(at ->
                        !changeEvents() && trial.rows() > 0 && trial.times(at).count() == trial.rows())
                .filter(at ->
                        Math.max(trial.times(at).worstMicros(), aheadMicros(at)) < Durations.micros(Durations.LONGEST))
                // Dates in no order, such as birthdays, describe things and not events.
                .filter(at -> column(at).type() == Type.TIMESTAMP
                        || trial.times(at).worstMicros() <= 7 * Timestamps.MICROS_PER_DAY)
                .boxed()
                .min(Comparator.comparing((Integer at) -> column(at).type() != Type.TIMESTAMP)
                        .thenComparing(at -> !NameHints.isEventTime(column(at).name()))
                        .thenComparing(at -> aheadMicros(at) > 0)
                        .thenComparingLong(at -> trial.times(at).worstMicros()))
                .map(OptionalInt::of)
                .orElseGet(OptionalInt::empty);
    }

    /** How far a time column reaches into the future. */
    long aheadMicros(int position) {
        return Math.max(0, trial.times(position).newestMicros() - nowMicros);
    }

    /** Visits all the rows of a sample that does not consist of change events. */
    void eachRow(Consumer<@Nullable Object[]> rows) throws IOException {
        sample.decode(
                TrialDecode.asSource(schema), input -> TrialDecode.rowOf(input).ifPresent(rows));
    }

    /** Whether every row has a value here, and no two the same. */
    boolean isUnique(int position) throws IOException {
        Set<Object> seen = new HashSet<>();
        eachRow(row -> Optional.ofNullable(row[position]).ifPresent(seen::add));
        return seen.size() == trial.rows();
    }
}
