package dev.tenon.connectors.file;

import dev.tenon.engine.decode.FieldNames;
import dev.tenon.formats.csv.CsvFile;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;

/**
 * A file, a pipe or standard input that has been found but not yet opened.
 *
 * @param label what messages call it
 * @param name its name without the directory
 * @param size present only for a regular file, which alone can be read twice and never blocks
 */
record InputFile(String label, String name, OptionalLong size, Opener opener, RecordRange portion) implements CsvFile {
    InputFile(String label, String name, OptionalLong size, Opener opener) {
        this(label, name, size, opener, RecordRange.all());
    }

    /** Opens the bytes; for a pipe, this may wait. */
    interface Opener {
        InputStream open() throws IOException;
    }

    static InputFile find(String path) {
        if (path.equals("-")) {
            return new InputFile("standard input", "stdin", OptionalLong.empty(), () -> System.in);
        }
        try {
            Path file = Path.of(path);
            if (FileSet.isMany(path)) {
                throw new FileError(
                        path,
                        Files.isDirectory(file) ? "this is a directory" : "no such file",
                        "name one file here: only tenon run reads a folder or a glob");
            }
            if (!Files.exists(file)) {
                throw new FileError(path, "no such file", suggestion(file));
            }
            if (!Files.isReadable(file)) {
                throw new FileError(path, "permission denied", "let this user read the file");
            }
            OptionalLong size = Files.isRegularFile(file) ? OptionalLong.of(Files.size(file)) : OptionalLong.empty();
            return new InputFile(path, String.valueOf(file.getFileName()), size, () -> new FileInputStream(path));
        } catch (InvalidPathException e) {
            throw new FileError(
                    path, "this is not a valid path here", "if it has letters beyond ASCII, set LC_ALL=C.UTF-8");
        } catch (IOException e) {
            throw new FileError(path, FileError.reason(e), "check the path");
        }
    }

    private static String suggestion(Path missing) {
        String[] neighbours =
                missing.toAbsolutePath().resolveSibling("").toFile().list();
        return FieldNames.nearest(
                        String.valueOf(missing.getFileName()), neighbours == null ? List.of() : List.of(neighbours))
                .map(name -> "did you mean " + missing.resolveSibling(name) + "?")
                .orElse("check the path; it was sought at "
                        + missing.toAbsolutePath().normalize());
    }

    boolean isRegular() {
        return size.isPresent();
    }

    @Override
    public FileError notCsv(long line, String cause, String fix) {
        return new FileError(label, line, cause, fix);
    }

    @Override
    public FileError wrongHeader(long line, String cause, String fix) {
        return new FileError(FileError.Kind.CONTENT, label + ":" + line, cause, fix);
    }

    @Override
    public String extension() {
        String plain = name.toLowerCase(Locale.ROOT).replaceFirst("\\.gz$", "");
        return plain.contains(".") ? plain.substring(plain.lastIndexOf('.') + 1) : "";
    }
}
