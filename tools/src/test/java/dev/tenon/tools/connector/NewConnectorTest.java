package dev.tenon.tools.connector;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.tools.archive.Desk;
import dev.tenon.tools.wiring.Connectors;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A new connector needs its own classes and one line that registers it. */
class NewConnectorTest {
    private static final String PIPELINE = """
            name: post
            sources:
              letters: {columns: {n: long}, from: {mailbox: {name: inbox}}}
            query: SELECT n * 2 AS twice FROM letters
            to: {mailbox: {name: outbox}}
            """;

    private final MailboxConnector mail = new MailboxConnector();
    private Desk desk;

    @BeforeEach
    void register(@TempDir Path folder) {
        Connectors.register("mailbox", () -> mail);
        desk = new Desk(folder).write("p.yaml", PIPELINE);
    }

    @Test
    void itsKeysAreCheckedWithTheirPlaces() {
        assertThat(desk.tenon("explain @p.yaml").succeeded().out()).contains("letters: the mailbox inbox");

        desk.write("p.yaml", PIPELINE.replace("name: inbox", "nmae: inbox"));
        assertThat(desk.tenon("explain @p.yaml").err())
                .contains("p.yaml:3:50: unknown key \"nmae\" in sources.letters.from.mailbox", "did you mean name?");

        desk.write("p.yaml", PIPELINE.replace("outbox", "inbox"));
        assertThat(desk.tenon("explain @p.yaml").err())
                .contains("letters would read this pipeline's own results", "give to.mailbox another name");
    }

    @Test
    void itIsCheckedRunComparedAndDropped() {
        assertThat(desk.tenon("check @p.yaml").out()).contains("FAILED  the mailbox inbox", "it is empty");

        mail.box("inbox").add("{\"n\": 1}");
        mail.isJammed.set(true);
        assertThat(desk.tenon("run @p.yaml --available-now").succeeded().err())
                .contains("the mailbox is jammed", "trying again");
        mail.box("inbox").add("{\"n\": 2}");
        desk.tenon("run @p.yaml --available-now").succeeded();
        assertThat(mail.box("outbox")).containsExactly("{\"twice\":2}", "{\"twice\":4}");

        desk.lines("expected.jsonl", "{'twice': 4}", "{'twice': 2}");
        desk.tenon("compare @p.yaml @expected.jsonl").succeeded();

        assertThat(mail.subscribed).containsExactly("inbox");
        assertThat(desk.tenon("drop @p.yaml --yes").succeeded().out())
                .contains("drop removes the subscription to inbox from the post office");
        assertThat(mail.subscribed).isEmpty();
    }
}
