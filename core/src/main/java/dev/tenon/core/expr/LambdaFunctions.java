package dev.tenon.core.expr;

import static dev.tenon.core.expr.NestedArguments.array;
import static dev.tenon.core.expr.NestedArguments.counting;
import static dev.tenon.core.expr.NestedArguments.map;
import static dev.tenon.core.value.Values.asList;
import static dev.tenon.core.value.Values.asMap;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The functions that call a lambda for each element of an array or each entry of a map. */
final class LambdaFunctions {
    private LambdaFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "TRANSFORM" -> {
                Lambda.Bound lambda = ofElements(given);
                yield over(
                        given, array(given, 0), lambda, Type.array(lambda.body().type()), LambdaFunctions::transform);
            }
            case "FILTER" -> {
                Expr array = array(given, 0);
                yield over(given, array, ofElements(given).as(Type.BOOLEAN), array.type(), LambdaFunctions::filter);
            }
            case "EXISTS", "FORALL" -> {
                Expr array = array(given, 0);
                Lambda.Bound test =
                        lambda(given, 1).bind(given.name(), 1, array.type().element());
                boolean decisive = given.name().equals("EXISTS");
                yield over(given, array, test.as(Type.BOOLEAN), Type.BOOLEAN, (all, body) -> find(all, body, decisive));
            }
            case "AGGREGATE" -> aggregate(given);
            case "ZIP_WITH" -> zipWith(given);
            case "ARRAY_SORT" -> given.count() == 2 && given.get(1) instanceof Lambda ? sort(given) : null;
            case "MAP_FILTER", "TRANSFORM_KEYS", "TRANSFORM_VALUES" -> ofEntries(given);
            default -> null;
        };
    }

    private static Lambda lambda(Arguments given, int index) {
        if (given.get(index) instanceof Lambda lambda) {
            return lambda;
        }
        throw new ArgumentError(
                given.name() + " needs a lambda in place of " + given.get(index).sql(), "write one such as x -> x > 0");
    }

    private static Lambda.Bound ofElements(Arguments given) {
        return lambda(given, 1).bind(given.name(), 1, array(given, 0).type().element(), Type.LONG);
    }

    private static Expr over(
            Arguments given,
            Expr collection,
            Lambda.Bound lambda,
            Type result,
            BiFunction<Object, Lambda.Body, @Nullable Object> function) {
        return counting(given.name(), result, List.of(collection, lambda.argument()), (row, failures) -> {
            Object value = collection.evaluate(row, failures);
            return value == null ? null : function.apply(value, lambda.on(row, failures));
        });
    }

    private static Object transform(Object array, Lambda.Body body) {
        NestedValues.ArrayBuilder results = new NestedValues.ArrayBuilder();
        asList(array).forEach(element -> results.add(body.apply(element, (long) results.count())));
        return results.build();
    }

    private static Object filter(Object array, Lambda.Body body) {
        List<@Nullable Object> kept = new ArrayList<>();
        long index = 0;
        for (Object element : asList(array)) {
            if (body.apply(element, index++) instanceof Boolean holds && holds) {
                kept.add(element);
            }
        }
        return Values.list(kept);
    }

    private static @Nullable Boolean find(Object array, Lambda.Body body, boolean decisive) {
        boolean unknown = false;
        for (Object element : asList(array)) {
            Object answer = body.apply(new Object[] {element});
            if (answer instanceof Boolean truth && truth == decisive) {
                return decisive;
            }
            unknown |= answer == null;
        }
        return unknown ? null : Boolean.valueOf(!decisive);
    }

    private static Expr aggregate(Arguments given) {
        Expr array = array(given, 0);
        Expr start = Coercion.value(given.get(1));
        // A start of 0 must not round a sum of decimals, so the start takes the type of the first step.
        Lambda written = lambda(given, 2);
        Expr firstStep = start instanceof Constant constant
                        && written.parameters().size() == 2
                ? written.firstStep(constant, array.type().element())
                : written.bind(given.name(), 2, start.type(), array.type().element())
                        .body();
        Expr initial = Coercion.alike(List.of(start, firstStep)).get(0);
        Lambda.Bound merge = written.bind(
                        given.name(), 2, initial.type(), array.type().element())
                .as(initial.type());
        Lambda.Bound finish = given.count() > 3 ? lambda(given, 3).bind(given.name(), 1, initial.type()) : null;
        List<Expr> arguments = new ArrayList<>(List.of(array, initial, merge.argument()));
        if (finish != null) {
            arguments.add(finish.argument());
        }
        return counting(
                given.name(), finish == null ? initial.type() : finish.body().type(), arguments, (row, failures) -> {
                    Object elements = array.evaluate(row, failures);
                    if (elements == null) {
                        return null;
                    }
                    Lambda.Body step = merge.on(row, failures);
                    Object total = initial.evaluate(row, failures);
                    for (Object element : asList(elements)) {
                        total = step.apply(total, element);
                    }
                    return finish == null ? total : finish.on(row, failures).apply(new Object[] {total});
                });
    }

    private static Expr zipWith(Arguments given) {
        Expr left = array(given, 0);
        Expr right = array(given, 1);
        Lambda.Bound lambda = lambda(given, 2)
                .bind(given.name(), 2, left.type().element(), right.type().element());
        Type result = Type.array(lambda.body().type());
        return counting(given.name(), result, List.of(left, right, lambda.argument()), (row, failures) -> {
            Object first = left.evaluate(row, failures);
            Object second = right.evaluate(row, failures);
            if (first == null || second == null) {
                return null;
            }
            Lambda.Body body = lambda.on(row, failures);
            NestedValues.ArrayBuilder results = new NestedValues.ArrayBuilder();
            for (int i = 0; i < Math.max(asList(first).size(), asList(second).size()); i++) {
                results.add(body.apply(
                        ArrayFunctions.element(asList(first), i, true),
                        ArrayFunctions.element(asList(second), i, true)));
            }
            return results.build();
        });
    }

    private static Expr sort(Arguments given) {
        Expr array = array(given, 0);
        Type element = array.type().element();
        Lambda.Bound order = lambda(given, 1).bind(given.name(), 2, element, element);
        if (!Coercion.isNumber(order.body().type())) {
            throw new ArgumentError(
                    "the lambda of ARRAY_SORT must give a number", "give -1, 0 or 1, as x is before, with or after y");
        }
        return over(given, array, order.as(Type.DOUBLE), array.type(), (elements, body) -> {
            List<@Nullable Object> sorted = new ArrayList<>(asList(elements));
            sorted.sort((a, b) -> {
                if (body.apply(a, b) instanceof Double difference) {
                    return (int) Math.signum(difference);
                }
                throw new EvaluationFailure();
            });
            return Values.list(sorted);
        });
    }

    private static Expr ofEntries(Arguments given) {
        Expr map = map(given, 0);
        Lambda.Bound bound =
                lambda(given, 1).bind(given.name(), 2, Type.STRING, map.type().element());
        boolean filters = given.name().equals("MAP_FILTER");
        boolean ofKeys = given.name().equals("TRANSFORM_KEYS");
        Lambda.Bound lambda = filters
                ? bound.as(Type.BOOLEAN)
                : ofKeys ? new Lambda.Bound(MapFunctions.key(bound.body()), bound.parameters(), bound.depth()) : bound;
        Type result = filters || ofKeys ? map.type() : Type.map(lambda.body().type());
        return over(given, map, lambda, result, (entries, body) -> {
            NestedValues.MapBuilder results = new NestedValues.MapBuilder();
            asMap(entries).forEach((key, value) -> {
                Object answer = body.apply(key, value);
                if (!filters || (answer instanceof Boolean holds && holds)) {
                    results.put(ofKeys ? answer : key, filters || ofKeys ? value : answer);
                }
            });
            return results.build();
        });
    }
}
