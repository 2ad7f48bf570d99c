package dev.tenon.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.join.spec.Limit;
import dev.tenon.join.value.ByteSizes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;

/** A pipeline file's characters, in whichever encoding an editor saved them. */
final class FileText {

    /** Latin-1, with the quotation marks and the euro sign that Windows adds. */
    private static final Charset WESTERN = Charset.forName("windows-1252");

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
            return decode(bytes);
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

    private static String decode(byte[] bytes) {
        if (bytes.length >= 2) {
            // YAML starts with a byte order mark or with ASCII, whose other half in UTF-16 is zero.
            if ((bytes[0] == (byte) 0xFE && bytes[1] == (byte) 0xFF) || bytes[0] == 0) {
                return new String(bytes, StandardCharsets.UTF_16BE);
            }
            if ((bytes[0] == (byte) 0xFF && bytes[1] == (byte) 0xFE) || bytes[1] == 0) {
                return new String(bytes, StandardCharsets.UTF_16LE);
            }
        }
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException notUtf8) {
            return new String(bytes, WESTERN);
        }
    }
}
