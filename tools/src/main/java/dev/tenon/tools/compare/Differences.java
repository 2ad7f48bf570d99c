package dev.tenon.tools.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tenon.tools.why.Phrases;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How two outputs differ: counts, and the first few rows of each kind. */
public final class Differences {
    private static final int EXAMPLES = 5;
    private static final int LONGEST_SHOWN = 300;

    /** A row as each output has it, and how often. */
    private record Example(@Nullable String first, @Nullable String second, long inFirst, long inSecond) {}

    private static final class Kind {
        final List<Example> examples = new ArrayList<>();
        long rows;

        void add(long more, Example example) {
            rows += more;
            if (examples.size() < EXAMPLES) {
                examples.add(example);
            }
        }
    }

    private final String first;
    private final String second;
    private final boolean keyed;
    private final Kind onlyInFirst = new Kind();
    private final Kind onlyInSecond = new Kind();
    private final Kind different = new Kind();
    private final Kind moreInFirst = new Kind();
    private final Kind moreInSecond = new Kind();
    private Kind ofKeyInFirst = new Kind();
    private Kind ofKeyInSecond = new Kind();
    private long rowsInFirst;
    private long rowsInSecond;

    Differences(String first, String second, boolean keyed) {
        this.first = first;
        this.second = second;
        this.keyed = keyed;
    }

    /** Records a row and how often each output has it. Call it once for each distinct row, grouped by key. */
    void row(String json, long inFirst, long inSecond) {
        rowsInFirst += inFirst;
        rowsInSecond += inSecond;
        if (inSecond == 0) {
            ofKeyInFirst.add(inFirst, new Example(json, null, inFirst, 0));
        } else if (inFirst == 0) {
            ofKeyInSecond.add(inSecond, new Example(null, json, 0, inSecond));
        } else if (inFirst != inSecond) {
            (inFirst > inSecond ? moreInFirst : moreInSecond)
                    .add(Math.abs(inFirst - inSecond), new Example(json, json, inFirst, inSecond));
        }
    }

    /** Pairs off the rows of one key that only one output has. */
    void endOfKey() {
        long pairs = keyed ? Math.min(ofKeyInFirst.rows, ofKeyInSecond.rows) : 0;
        if (pairs > 0) {
            Example one = ofKeyInFirst.examples.get(0);
            Example other = ofKeyInSecond.examples.get(0);
            different.add(pairs, new Example(one.first(), other.second(), one.inFirst(), other.inSecond()));
        }
        keepUnpaired(ofKeyInFirst, pairs, onlyInFirst);
        keepUnpaired(ofKeyInSecond, pairs, onlyInSecond);
        ofKeyInFirst = new Kind();
        ofKeyInSecond = new Kind();
    }

    private static void keepUnpaired(Kind ofKey, long pairs, Kind only) {
        if (ofKey.rows > pairs) {
            only.rows += ofKey.rows - pairs;
            ofKey.examples.stream()
                    .skip(Math.min(pairs, ofKey.examples.size() - 1))
                    .forEach(example -> only.add(0, example));
        }
    }

    public boolean isEqual() {
        return Stream.of(onlyInFirst, onlyInSecond, different, moreInFirst, moreInSecond)
                .allMatch(kind -> kind.rows == 0);
    }

    public String text() {
        return "%s: %s\n%s: %s\n".formatted(first, rows(rowsInFirst), second, rows(rowsInSecond))
                + text("only in " + first, onlyInFirst)
                + text("only in " + second, onlyInSecond)
                + text("different under the same key", different)
                + text("repeated more often in " + first, moreInFirst)
                + text("repeated more often in " + second, moreInSecond)
                + (isEqual() ? "equal\n" : "not equal\n");
    }

    private static String text(String title, Kind kind) {
        StringBuilder text = new StringBuilder(kind.rows == 0 ? "" : title + ": " + rows(kind.rows) + "\n");
        for (Example example : kind.examples) {
            if (example.first() == null || example.second() == null) {
                text.append("  %s\n".formatted(shown(example.first() == null ? example.second() : example.first())));
            } else if (example.first().equals(example.second())) {
                text.append("  %d against %d: %s\n"
                        .formatted(example.inFirst(), example.inSecond(), shown(example.first())));
            } else {
                text.append("  - %s\n  + %s\n".formatted(shown(example.first()), shown(example.second())));
            }
        }
        return text.toString();
    }

    private static String shown(@Nullable String row) {
        return row != null && row.length() > LONGEST_SHOWN
                ? row.substring(0, LONGEST_SHOWN) + "..."
                : String.valueOf(row);
    }

    public static String rows(long count) {
        return Phrases.count(count, "row");
    }

    public ObjectNode json() {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("equal", isEqual());
        json.putObject("a").put("name", first).put("rows", rowsInFirst);
        json.putObject("b").put("name", second).put("rows", rowsInSecond);
        ObjectNode examples = JsonNodeFactory.instance.objectNode();
        put("onlyInA", onlyInFirst, json, examples);
        put("onlyInB", onlyInSecond, json, examples);
        put("different", different, json, examples);
        put("repeatedInA", moreInFirst, json, examples);
        put("repeatedInB", moreInSecond, json, examples);
        json.set("examples", examples);
        return json;
    }

    private static void put(String name, Kind kind, ObjectNode counts, ObjectNode examples) {
        counts.put(name, kind.rows);
        ArrayNode list = examples.putArray(name);
        for (Example example : kind.examples) {
            ObjectNode item = list.addObject();
            item.set("a", parsed(example.first()));
            item.set("b", parsed(example.second()));
            item.put("timesInA", example.inFirst()).put("timesInB", example.inSecond());
        }
    }

    private static @Nullable JsonNode parsed(@Nullable String row) {
        return row == null ? null : CanonicalValues.parse(row.getBytes(UTF_8));
    }
}
