package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/** What a command left behind. */
public record Outcome(int status, String out, String err) {
    public Outcome expectSuccess() {
        return expectStatus(0);
    }

    /** Also fails on a stack trace, which no user should see. */
    public Outcome expectStatus(int expected) {
        assertThat(status).as("exit status; standard error was:%n%s", err).isEqualTo(expected);
        assertThat(err).doesNotContain("\tat ");
        return this;
    }

    /** Standard output, read as JSON Lines. */
    public List<JsonNode> rows() {
        return Json.parseLines(out);
    }

    /** Each row as {@link Json#brief} writes it. */
    public List<String> brief(String... fields) {
        return rows().stream().map(row -> Json.brief(row, fields)).toList();
    }
}
