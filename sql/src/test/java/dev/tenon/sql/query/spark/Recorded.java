package dev.tenon.sql.query.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * A constant expression from Spark's SQL tests, with the answer that Spark recorded for it.
 *
 * @param type Spark's name for the answer's type; empty where Spark gave an error
 * @param answer the value as Spark prints it, or the error
 */
record Recorded(String file, String sql, String type, String answer) {
    private static final String FOLDER = "sql-tests/results/";

    /** These run with Spark 2's reading of times, or with timestamps that are not instants. Neither is its default. */
    private static final Pattern OTHER_SETTINGS = Pattern.compile("datetime[-a-z]*-legacy|timestampNTZ/");

    /** While one of these is true, Spark decodes bytes, or counts from an array's end, as an older version did. */
    private static final Pattern LEGACY_SETTING =
            Pattern.compile("set spark\\.sql\\.legacy\\.(codingErrorAction|negativeIndexInArrayInsert)=\\w+");

    private static final Pattern SELECT = Pattern.compile("(?is)select\\s+(.*?)(\\s+from\\s+t)?\\s*");
    private static final Pattern ALIAS = Pattern.compile("(?is)\\s+as\\s+(\\w+|`[^`]*`)$");
    private static final Pattern CLAUSE = Pattern.compile("(?i)\\b(from|where|union|intersect|except|having|limit)\\b");
    private static final Pattern QUOTED = Pattern.compile("'(?:[^'\\\\]++|\\\\.)*+'|\"[^\"]*\"|`[^`]*`|--.*");
    private static final Pattern FIELD_TYPE = Pattern.compile(":([a-z_]+)(\\([0-9,]+\\))?(?: [a-zA-Z_ ]+)?[,<>]");

    /** Reads every select list of constants in the {@code tests} jar of {@code spark-sql}. */
    static List<Recorded> readAll(Path jar) throws IOException {
        List<Recorded> all = new ArrayList<>();
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                String name = entry.getName();
                if (name.startsWith(FOLDER)
                        && name.endsWith(".sql.out")
                        && !OTHER_SETTINGS.matcher(name).find()) {
                    String text = new String(zip.getInputStream(entry).readAllBytes(), UTF_8);
                    all.addAll(read(name.substring(FOLDER.length()), text));
                }
            }
        }
        all.removeIf(Recorded::isLegacySize);
        return all;
    }

    private static List<Recorded> read(String file, String text) {
        // The tests of type coercion select their constants from this view of one row.
        boolean hasOneRowView = text.contains("CREATE TEMPORARY VIEW t AS SELECT 1\n");
        List<Recorded> found = new ArrayList<>();
        boolean legacy = false;
        for (String block : text.split("(\n\n)?-- !query\n", -1)) {
            String[] parts = block.split("\n-- !query (schema|output)\n", -1);
            Matcher select = SELECT.matcher(parts[0]);
            if (LEGACY_SETTING.matcher(parts[0]).matches()) {
                legacy = parts[0].endsWith("true");
            }
            if (!legacy && parts.length == 3 && select.matches() && (select.group(2) == null || hasOneRowView)) {
                found.addAll(pair(file, items(select.group(1)), parts[1], parts[2].replaceFirst("\n\\z", "")));
            }
        }
        return found;
    }

    /** Gives none where an answer cannot be told to belong to one item, as with an error in a list of several. */
    private static List<Recorded> pair(String file, List<String> items, String schema, String output) {
        if (schema.equals("struct<>")) {
            return items.size() == 1 ? List.of(new Recorded(file, items.get(0), "", output)) : List.of();
        }
        // A single item's name may hold anything, so its type is what follows the last colon.
        String fields = items.size() == 1 ? schema.substring(schema.lastIndexOf(':')) : schema;
        List<String> types = FIELD_TYPE
                .matcher(fields)
                .results()
                .map(type -> type.group(1) + Objects.toString(type.group(2), ""))
                .toList();
        List<String> answers = items.size() == 1 ? List.of(output) : List.of(output.split("\t", -1));
        List<Recorded> pairs = new ArrayList<>();
        for (int i = 0; answers.size() == items.size() && i < items.size(); i++) {
            pairs.add(new Recorded(
                    file, items.get(i), types.size() == items.size() ? types.get(i) : "?", answers.get(i)));
        }
        return pairs;
    }

    /** Splits a select list at its commas and drops the aliases. Gives none if a clause follows the list. */
    private static List<String> items(String list) {
        StringBuilder outer = new StringBuilder(QUOTED.matcher(list)
                .replaceAll(quoted -> "#".repeat(quoted.group().length())));
        int depth = 0;
        for (int i = 0; i < outer.length(); i++) {
            char c = outer.charAt(i);
            depth += c == '(' ? 1 : c == ')' ? -1 : 0;
            outer.setCharAt(i, depth > 0 ? '#' : c);
        }
        if (CLAUSE.matcher(outer.toString().replaceAll("(?i)distinct\\s+from", ""))
                        .find()
                || outer.indexOf("|>") >= 0) {
            return List.of();
        }
        List<String> items = new ArrayList<>();
        int start = 0;
        for (String item : outer.toString().split(",", -1)) {
            items.add(ALIAS.matcher(list.substring(start, start + item.length()).strip())
                    .replaceFirst(""));
            start += item.length() + 1;
        }
        return items;
    }

    /** Whether this is the -1 that SIZE gives for NULL only when ANSI mode is turned off. */
    private boolean isLegacySize() {
        return file.startsWith("nonansi/") && sql.startsWith("size(") && answer.equals("-1");
    }

    boolean isError() {
        return type.isEmpty();
    }

    boolean isNumber() {
        return type.matches(".*int|float|double|decimal.*") && answer.matches("-?[0-9][-0-9.E]*");
    }

    /** Whether Spark refused the query, rather than failed while it ran. */
    boolean isRefusal() {
        return isError() && answer.lines().findFirst().orElse("").matches(".*(Analysis|Parse)Exception");
    }

    /** The answer on one line. */
    String shown() {
        Matcher name = Pattern.compile("\"errorClass\" : \"([^\"]*)\"").matcher(answer);
        return !isError() ? answer + " (" + type + ")" : name.find() ? name.group(1) : answer.replace('\n', ' ');
    }
}
