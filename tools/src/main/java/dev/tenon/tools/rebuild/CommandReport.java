package dev.tenon.tools.rebuild;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.tools.cli.Terminal;
import java.util.ArrayList;
import java.util.List;

/** Reports a command's plan and outcome, as text line by line or as one JSON object at the end. */
final class CommandReport {
    private final Terminal terminal;
    private final boolean asJson;
    private final ObjectNode json = JsonNodeFactory.instance.objectNode();
    private final ArrayNode plan;
    private final List<String> lines = new ArrayList<>();

    CommandReport(Terminal terminal, boolean asJson, Pipeline pipeline, String title) {
        this.terminal = terminal;
        this.asJson = asJson;
        plan = json.put("pipeline", pipeline.name()).putArray("plan");
        text(title + ":\n");
    }

    void plan(String about, String words) {
        plan.addObject().put("about", about).put("plan", words);
        lines.add(about + ": " + words);
        text("  %s: %s\n".formatted(about, words));
    }

    List<String> lines() {
        return List.copyOf(lines);
    }

    void text(String text) {
        if (!asJson) {
            terminal.print(text);
        }
    }

    ObjectNode json() {
        return json;
    }

    void end(boolean changedAnything) {
        if (asJson) {
            terminal.print(json.put("done", changedAnything) + "\n");
        }
    }
}
