package dev.tenon.blackbox.executable;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.NativeOnly;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An executable has only the character sets and time zones that were built in, and must not follow the build's locale. */
@NativeOnly
class JdkDataTest {
    @ParameterizedTest
    @CsvSource({
        "windows-1252, é€, Europe/Berlin, 2024-07-01T10:00:00Z",
        "Shift_JIS, 日本, Asia/Tokyo, 2024-07-01T03:00:00Z",
        "UTF-32, 😀, Asia/Kathmandu, 2024-07-01T06:15:00Z"
    })
    void aFileIsReadInItsEncodingAndZone(String encoding, String text, String zone, String utc, @TempDir Path folder)
            throws IOException {
        Files.writeString(
                folder.resolve("a.csv"), "note,ts\n" + text + ",2024-07-01 12:00:00\n", Charset.forName(encoding));
        Files.writeString(folder.resolve("p.yaml"), """
                name: p
                sources:
                  a: {columns: {note: string, ts: timestamp}, encoding: %s, timezone: %s, from: {file: a.csv}}
                query: SELECT note, ts, UPPER('i') AS i FROM a
                """.formatted(encoding, zone));

        assertThat(Command.tenon("run", "p.yaml")
                        .in(folder)
                        .env("LC_ALL", "tr_TR.ISO-8859-9")
                        .env("TZ", "America/New_York")
                        .run()
                        .expectSuccess()
                        .brief("note", "ts", "i"))
                .containsExactly(text + " " + utc + " I");
    }
}
