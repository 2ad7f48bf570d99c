package dev.tenon.core.expr;

import static dev.tenon.core.expr.NestedArguments.nullAware;

import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The functions that make an array, a map or a struct from single values. */
final class Constructors {
    private Constructors() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "ARRAY" -> {
                List<Expr> elements = alike(given.all());
                yield nullAware(
                        "ARRAY", Type.array(typeOf(elements)), elements, v -> NestedValues.list(Arrays.asList(v)));
            }
            case "MAP" -> map(given);
            case "STRUCT" ->
                struct(
                        IntStream.range(0, given.count())
                                .mapToObj(i -> Objects.requireNonNullElse(Nested.nameOf(given.get(i)), "col" + (i + 1)))
                                .toList(),
                        given.all());
            case "NAMED_STRUCT" -> {
                List<Expr> values = valuesOfPairs(given);
                yield struct(
                        IntStream.range(0, values.size())
                                .mapToObj(i -> given.literal(2 * i, "NAMED_STRUCT('sku', sku, 'qty', qty)"))
                                .toList(),
                        values);
            }
            case "ARRAY_REPEAT" -> {
                List<Expr> both = List.of(Coercion.value(given.get(0)), given.as(1, Type.LONG));
                yield nullAware(given.name(), Type.array(both.get(0).type()), both, v -> repeat(v[0], (Long) v[1]));
            }
            case "SEQUENCE" -> sequence(given);
            default -> null;
        };
    }

    /** As in Flink, text beside other values makes them all text, since the reverse would fail on most text. */
    private static List<Expr> alike(List<Expr> values) {
        if (values.stream().anyMatch(value -> value.type() == Type.STRING && !(value instanceof Constant))) {
            return Coercion.allTo(Type.STRING, values);
        }
        return values.isEmpty() ? values : Coercion.alike(values);
    }

    private static Type typeOf(List<Expr> values) {
        return values.isEmpty() ? Type.STRING : values.get(0).type();
    }

    /** Returns every second argument, after checking that they come in pairs. */
    static List<Expr> valuesOfPairs(Arguments given) {
        if (given.count() % 2 != 0) {
            throw new ArgumentError(
                    given.name() + " has a name or a key without a value",
                    "write " + given.name() + "('a', 1, 'b', 2)");
        }
        return IntStream.range(0, given.count() / 2)
                .mapToObj(i -> Coercion.value(given.get(2 * i + 1)))
                .toList();
    }

    private static Expr map(Arguments given) {
        List<Expr> values = alike(valuesOfPairs(given));
        List<Expr> arguments = new ArrayList<>();
        for (int i = 0; i < values.size(); i++) {
            Collections.addAll(arguments, MapFunctions.key(given.get(2 * i)), values.get(i));
        }
        return nullAware("MAP", Type.map(typeOf(values)), arguments, v -> {
            NestedValues.MapBuilder map = new NestedValues.MapBuilder();
            for (int i = 0; i < v.length; i += 2) {
                map.put(v[i], v[i + 1]);
            }
            return map.build();
        });
    }

    private static Expr struct(List<String> names, List<Expr> values) {
        List<Type.Field> fields = new ArrayList<>();
        List<Expr> arguments = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            if (names.indexOf(names.get(i)) < i) {
                throw new ArgumentError(
                        "this struct has two fields named " + names.get(i),
                        "name each field: NAMED_STRUCT('a', x, 'b', y)");
            }
            fields.add(
                    new Type.Field(names.get(i), Coercion.value(values.get(i)).type()));
            Collections.addAll(arguments, Constant.of(names.get(i)), values.get(i));
        }
        return nullAware("NAMED_STRUCT", Type.struct(fields), arguments, v -> {
            NestedValues.ArrayBuilder struct = new NestedValues.ArrayBuilder();
            for (int i = 1; i < v.length; i += 2) {
                struct.add(v[i]);
            }
            return struct.build();
        });
    }

    private static @Nullable Object repeat(@Nullable Object value, @Nullable Long times) {
        if (times == null) {
            return null;
        }
        NestedValues.ArrayBuilder array = new NestedValues.ArrayBuilder();
        while (array.count() < times) {
            array.add(value);
        }
        return array.build();
    }

    private static Expr sequence(Arguments given) {
        List<Expr> ends = Coercion.alike(given.all().subList(0, 2));
        Type type = ends.get(0).type();
        if (!Coercion.isTime(type)) {
            if (type != Type.LONG && !Constant.isNull(ends.get(0))) {
                throw new ArgumentError(
                        "SEQUENCE counts in whole numbers, dates or timestamps", "convert its ends with CAST");
            }
            return given.variadic(List.of(Type.LONG), Type.array(Type.LONG), v -> {
                long step = v.length > 2 ? (Long) v[2] : (Long) v[0] <= (Long) v[1] ? 1 : -1;
                return steps((Long) v[0], (Long) v[1], 0, step, 1);
            });
        }
        Interval step = given.count() > 2 && given.get(2) instanceof Interval constant ? constant : null;
        long unit = type == Type.DATE ? Unit.DAY.micros() : 1;
        if (given.count() > 2 && (step == null || step.micros() % unit != 0)) {
            throw new ArgumentError(
                    "this SEQUENCE needs a constant interval as its step, of whole days for dates",
                    "write one such as INTERVAL '1' DAY");
        }
        List<Expr> arguments = step == null ? ends : List.of(ends.get(0), ends.get(1), step);
        return NestedArguments.strict(given, Type.array(type), arguments, v -> {
            long first = (Long) v[0] * unit;
            long last = (Long) v[1] * unit;
            return step == null
                    ? steps(first, last, 0, first <= last ? Unit.DAY.micros() : -Unit.DAY.micros(), unit)
                    : steps(first, last, step.months(), step.micros(), unit);
        });
    }

    /** Months are counted from the start each time, so that a short one does not shorten all that follow. */
    private static Object steps(long first, long last, long months, long step, long unit) {
        int direction = Long.signum(months != 0 ? months : step);
        if (first != last && direction != Long.compare(last, first)) {
            throw new EvaluationFailure();
        }
        NestedValues.ArrayBuilder array = new NestedValues.ArrayBuilder();
        long next = first;
        while (Long.compare(next, last) != direction || array.count() == 0) {
            array.add(next / unit);
            if (next == last) {
                break;
            }
            long count = array.count();
            next = months == 0
                    ? Math.addExact(next, step)
                    : Math.addExact(
                            CalendarTimes.plusMonths(first, Math.multiplyExact(months, count)),
                            Math.multiplyExact(step, count));
        }
        return array.build();
    }
}
