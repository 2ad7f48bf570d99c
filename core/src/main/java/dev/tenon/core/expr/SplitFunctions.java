package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.LONG;
import static dev.tenon.core.value.Type.STRING;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;

/** The functions that cut text into an array or a map, and those that join an array into text. */
final class SplitFunctions {
    private SplitFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "SPLIT" -> {
                MeteredPattern pattern = RegexFunctions.compile(given.literal(1, "','"));
                yield matching(
                        given,
                        List.of(STRING, STRING, LONG),
                        Type.array(STRING),
                        v -> split((String) v[0], pattern, v.length > 2 ? (Long) v[2] : 0, v[1].equals("")));
            }
            case "STR_TO_MAP" -> toMap(given.withDefaults(3, Constant.of(","), Constant.of(":")));
            case "REGEXP_EXTRACT_ALL" -> extractAll(given);
            case "ARRAY_JOIN" -> {
                Expr texts = Coercion.to(Type.array(STRING), NestedArguments.array(given, 0));
                List<Expr> all = new ArrayList<>(List.of(texts));
                all.addAll(Coercion.allTo(STRING, given.all().subList(1, given.count())));
                yield NestedArguments.strict(given, STRING, all, v -> {
                    StringJoiner joined = new StringJoiner((String) v[1]);
                    Values.asList(v[0]).forEach(text -> add(joined, text == null && v.length > 2 ? v[2] : text));
                    return joined.toString();
                });
            }
            default -> null;
        };
    }

    /** Builds a CONCAT_WS of which some arguments are arrays. */
    static Expr concatWithSeparator(Arguments given) {
        List<Expr> all = new ArrayList<>(List.of(given.as(0, STRING)));
        for (Expr part : given.all().subList(1, given.count())) {
            all.add(Coercion.to(part.type().kind() == Type.Kind.ARRAY ? Type.array(STRING) : STRING, part));
        }
        return NestedArguments.nullAware(given.name(), STRING, all, v -> {
            if (!(v[0] instanceof String separator)) {
                return null;
            }
            StringJoiner joined = new StringJoiner(separator);
            for (int i = 1; i < v.length; i++) {
                if (v[i] instanceof List<?> texts) {
                    texts.forEach(text -> add(joined, text));
                } else {
                    add(joined, v[i]);
                }
            }
            return joined.toString();
        });
    }

    private static void add(StringJoiner joined, @Nullable Object text) {
        if (text != null) {
            Text.checkLength(joined.add((String) text).length());
        }
    }

    private static Expr matching(Arguments given, List<Type> types, Type result, CallBody.Variadic function) {
        return given.variadic(types, result, values -> {
            try {
                return function.apply(values);
            } catch (StackOverflowError | IndexOutOfBoundsException e) {
                // The matcher recurses on a repeated group. A bad index means a group that the pattern lacks.
                throw new EvaluationFailure();
            }
        });
    }

    /**
     * Cuts text at each match.
     *
     * @param limit the most parts, if it is above zero
     * @param intoCharacters whether the pattern is empty, which gives no empty part at the end
     */
    private static List<@Nullable Object> split(
            String text, MeteredPattern pattern, long limit, boolean intoCharacters) {
        NestedValues.ArrayBuilder parts = new NestedValues.ArrayBuilder();
        Matcher matcher = pattern.matcher(text);
        int start = 0;
        while ((limit <= 0 || parts.count() < limit - 1) && matcher.find()) {
            int end = matcher.end();
            boolean cuts =
                    end > 0 && (end == text.length() ? !intoCharacters : !Character.isLowSurrogate(text.charAt(end)));
            if (cuts) {
                parts.add(text.substring(start, matcher.start()));
                start = end;
            }
        }
        parts.add(text.substring(start));
        return parts.build();
    }

    private static Expr toMap(Arguments given) {
        MeteredPattern betweenPairs = RegexFunctions.compile(given.literal(1, "','"));
        MeteredPattern inPair = RegexFunctions.compile(given.literal(2, "'='"));
        return matching(given, List.of(STRING), Type.map(STRING), v -> {
            NestedValues.MapBuilder map = new NestedValues.MapBuilder();
            for (Object pair : split((String) v[0], betweenPairs, 0, v[1].equals(""))) {
                List<@Nullable Object> both = split(String.valueOf(pair), inPair, 2, v[2].equals(""));
                map.put(both.get(0), both.size() > 1 ? both.get(1) : null);
            }
            return map.build();
        });
    }

    private static Expr extractAll(Arguments given) {
        MeteredPattern pattern = RegexFunctions.compile(given.literal(1, "'([0-9]+)'"));
        if (given.count() == 2 && pattern.groupCount() == 0) {
            throw new ArgumentError(
                    "this pattern has no group 1 to extract", "add a third argument, 0, for the whole match");
        }
        return matching(given, List.of(STRING, STRING, LONG), Type.array(STRING), v -> {
            int group = v.length > 2 ? Math.toIntExact((Long) v[2]) : 1;
            NestedValues.ArrayBuilder found = new NestedValues.ArrayBuilder();
            for (Matcher matcher = pattern.matcher((String) v[0]); matcher.find(); ) {
                found.add(Objects.requireNonNullElse(matcher.group(group), ""));
            }
            return found.build();
        });
    }
}
