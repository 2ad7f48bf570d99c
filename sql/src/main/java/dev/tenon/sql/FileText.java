package dev.tenon.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.spec.Limit;
import dev.tenon.core.value.ByteOrderMark;
import dev.tenon.core.value.ByteSizes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;

/** Reads a pipeline file as text. It is UTF-8, unless a byte-order mark says otherwise. */
final class FileText {

    private FileText() {}

    static String read(Path file, Map<String, String> environment) {
        int maxBytes = Limit.PIPELINE_BYTES.intIn(environment);
        if (Files.isDirectory(file)) {
            throw unreadable(file, "this is a folder", "name the pipeline file itself");
        }
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(maxBytes + 1);
            if (bytes.length > maxBytes) {
                throw tooLarge(file.toString(), maxBytes);
            }
            return decode(file, bytes);
        } catch (NoSuchFileException e) {
            throw unreadable(file, "there is no such file", "check the path, or write a first one: tenon init FILE...");
        } catch (AccessDeniedException e) {
            throw unreadable(file, "permission to read it is denied", "give this user the right to read it");
        } catch (IOException e) {
            throw unreadable(file, "it cannot be read: " + e.getMessage(), "check the path");
        }
    }

    static PipelineError tooLarge(String fileName, int maxBytes) {
        return new PipelineError(
                ErrorCode.UNREADABLE_FILE,
                Location.wholeFile(fileName),
                "a pipeline file holds at most " + ByteSizes.format(maxBytes),
                "if this is data, write a pipeline for it: tenon init " + fileName,
                "or raise " + Limit.PIPELINE_BYTES.variable());
    }

    private static PipelineError unreadable(Path file, String cause, String fix) {
        return new PipelineError(ErrorCode.UNREADABLE_FILE, Location.wholeFile(file.toString()), cause, fix);
    }

    private static String decode(Path file, byte[] bytes) {
        ByteOrderMark mark = ByteOrderMark.of(bytes).orElse(new ByteOrderMark(UTF_8, 0));
        CharBuffer chars = CharBuffer.allocate(bytes.length);
        boolean fits = !mark.encoding()
                .newDecoder()
                .decode(ByteBuffer.wrap(bytes, mark.length(), bytes.length - mark.length()), chars, true)
                .isError();
        String text = chars.flip().toString();
        // UTF-16 with no mark is valid UTF-8, in which every other character is zero.
        int zero = text.indexOf('\0');
        if (fits && zero < 0) {
            return text;
        }
        String[] lines = text.substring(0, zero < 0 ? text.length() : zero).split("\r\n?|\n", -1);
        throw new PipelineError(
                ErrorCode.UNREADABLE_FILE,
                new Location(file.toString(), lines.length, lines[lines.length - 1].length() + 1),
                "the bytes here are not text in " + mark.encoding().name(),
                "save the pipeline file in the encoding UTF-8");
    }
}
