package dev.tenon.connectors.file;

import dev.tenon.core.spec.Feed;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.function.UnaryOperator;

/** The encoding of a file with no byte-order mark. {@code howToName} tells the user how to choose another one. */
record FileEncoding(Charset charset, UnaryOperator<String> howToName) {
    /** For a file that is read with no pipeline to name its encoding. */
    static final FileEncoding ONLY_UTF_8 = new FileEncoding(StandardCharsets.UTF_8, name -> "save it as UTF-8");

    static FileEncoding of(Feed feed) {
        return new FileEncoding(
                feed.schema().text().encoding(),
                name -> "give %s this line in the pipeline file: encoding: %s".formatted(feed.name(), name));
    }
}
