package dev.tenon.sql;

import dev.tenon.core.spec.Limit;
import dev.tenon.core.value.ByteSizes;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.resolver.Resolver;

/** Turns text into YAML nodes, which keep their places and leave every scalar as text. */
final class YamlParser {
    private static final int MAX_DEPTH = 20;

    /** Matches a no-break space in an indentation or after a key's colon, as pasting from a web page leaves. */
    private static final Pattern NO_BREAK_SPACE = Pattern.compile("(?m)^ *+(?:[\\w-]++:)?\\xA0");

    /** Matches a line up to a place that lies inside a nested type which has no quotes. */
    private static final Pattern IN_BARE_TYPE = Pattern.compile("(?i).*: +(array|map|struct|row)<[^\"'{}]*");

    private YamlParser() {}

    static Mapping parse(Document document) {
        int maxBytes = Limit.PIPELINE_BYTES.intIn(document.environment());
        if (document.text().length() > maxBytes) {
            throw FileText.tooLarge(document.fileName(), maxBytes);
        }
        refuseControlCharacters(document);
        if (!(compose(document) instanceof MappingNode root)) {
            throw new PipelineError(
                    ErrorCode.BAD_YAML,
                    document.locate(0),
                    "this is not a pipeline file, which has the keys name, sources and query",
                    "write a first one from sample data: tenon init FILE...");
        }
        return new Value(document, root, "", root).mapping();
    }

    private static @Nullable Node compose(Document document) {
        LoaderOptions options = new LoaderOptions();
        int maxAliases = Limit.YAML_ALIASES.intIn(document.environment());
        options.setMaxAliasesForCollections(maxAliases);
        options.setCodePointLimit(Integer.MAX_VALUE); // The file's size has already been checked.
        options.setNestingDepthLimit(MAX_DEPTH);
        try {
            StreamReader reader = new StreamReader(document.text());
            return new Composer(new AliasCountingParser(document, reader, options), new Resolver(), options)
                    .getSingleNode();
        } catch (MarkedYAMLException e) {
            throw syntaxError(document, e);
        } catch (YAMLException e) {
            Location file = Location.wholeFile(document.fileName());
            if (String.valueOf(e.getMessage()).contains("aliases")) {
                throw new PipelineError(
                        ErrorCode.BAD_YAML,
                        file,
                        "this YAML has more than %d aliases".formatted(maxAliases),
                        "use fewer, or raise " + Limit.YAML_ALIASES.variable());
            }
            throw new PipelineError(
                    ErrorCode.BAD_YAML,
                    file,
                    "this YAML cannot be read: " + e.getMessage(),
                    "nest it at most %d levels deep".formatted(MAX_DEPTH));
        }
    }

    /**
     * SnakeYAML limits only the aliases of mappings and lists. Those of text are limited here, by their total length.
     */
    private static final class AliasCountingParser extends ParserImpl {
        private final Document document;
        private final int maxChars;
        private final Map<String, Integer> lengths = new HashMap<>();
        private long chars;

        AliasCountingParser(Document document, StreamReader reader, LoaderOptions options) {
            super(reader, options);
            this.document = document;
            this.maxChars = Limit.PIPELINE_BYTES.intIn(document.environment());
        }

        @Override
        public Event getEvent() {
            Event event = super.getEvent();
            if (event instanceof ScalarEvent scalar && scalar.getAnchor() != null) {
                lengths.put(scalar.getAnchor(), scalar.getValue().length());
            } else if (event instanceof AliasEvent alias) {
                chars += lengths.getOrDefault(alias.getAnchor(), 0);
            }
            if (chars > maxChars) {
                throw new PipelineError(
                        ErrorCode.BAD_YAML,
                        document.locate(event.getStartMark()),
                        "up to here, the aliases stand for more than %s of text".formatted(ByteSizes.format(maxChars)),
                        "use fewer, or raise " + Limit.PIPELINE_BYTES.variable());
            }
            return event;
        }
    }

    private static void refuseControlCharacters(Document document) {
        String text = document.text();
        for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
            if (!StreamReader.isPrintable(text.codePointAt(at))) {
                throw new PipelineError(
                        ErrorCode.BAD_YAML,
                        document.locate(at),
                        "the character U+%04X is not text".formatted(text.codePointAt(at)),
                        "remove it, or check that this is the pipeline file");
            }
        }
    }

    private static PipelineError syntaxError(Document document, MarkedYAMLException e) {
        int index = e.getProblemMark() == null ? 0 : document.indexOf(e.getProblemMark());
        String problem = String.valueOf(e.getProblem()).replaceAll("\\s+", " ");
        String context = Objects.requireNonNullElse(e.getContext(), "");
        int opened = e.getContextMark() == null
                ? 0
                : document.locate(e.getContextMark()).line();
        Matcher noBreakSpace = NO_BREAK_SPACE.matcher(document.text());
        String fix;
        if (document.text().startsWith("\t", index)) {
            problem = "it has a tab here";
            fix = "indent with spaces";
        } else if (document.text().startsWith("${", index - 1)) {
            problem = "between braces or brackets, ${...} needs quotes";
            fix = "write it as \"${NAME}\"";
        } else if (noBreakSpace.find()) {
            index = noBreakSpace.end() - 1;
            problem = "it has a no-break space here";
            fix = "replace it with an ordinary space";
        } else if (IN_BARE_TYPE
                .matcher(document.text())
                .region(document.text().lastIndexOf('\n', index - 1) + 1, index)
                .matches()) {
            problem = "a type with a colon or a comma in it needs quotes";
            fix = "write it as \"array<struct<sku: string, qty: long>>\"";
        } else if (document.text().startsWith("```", index)) {
            problem = "this line is a Markdown fence";
            fix = "remove it, and the one at the end";
        } else if (problem.contains("undefined alias") || problem.contains("tag handle")) {
            // The parser's words would repeat the value, which may be a password.
            problem = "this value starts with * or !, and names no anchor or tag";
            fix = "put quotes around it, or define the anchor above it";
        } else if (context.contains("single document")) {
            problem = "a second document starts here";
            fix = "give each pipeline a file of its own";
        } else if (context.contains("double-quoted") && problem.contains("escape")) {
            fix = "put text with backslashes in single quotes";
        } else if (context.contains("flow") || context.contains("quoted")) {
            fix = "check the commas, and close the bracket or quote that opens on line " + opened;
        } else if (context.contains("simple key")) {
            fix = "on line %d, write key: value, or indent the line if it continues the one above".formatted(opened);
        } else {
            fix = "check the indentation, and put quotes around a value that holds \": \" or starts with a symbol";
        }
        return new PipelineError(ErrorCode.BAD_YAML, document.locate(index), "this is not valid YAML: " + problem, fix);
    }
}
