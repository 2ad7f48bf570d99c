package dev.tenon.delta.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.delta.kernel.defaults.engine.fileio.FileIO;
import io.delta.kernel.defaults.engine.fileio.InputFile;
import io.delta.kernel.defaults.engine.fileio.OutputFile;
import io.delta.kernel.defaults.engine.fileio.PositionOutputStream;
import io.delta.kernel.defaults.engine.fileio.SeekableInputStream;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Kernel's file I/O for local disks. Hadoop's cannot commit atomically between processes, and does not sync. */
final class LocalFiles implements FileIO {
    private static final String SCHEME = "file:";

    private final Map<String, String> settings;

    LocalFiles(long maxFileBytes) {
        settings = Map.of(
                "parquet.compression", "SNAPPY",
                // A row group is held in memory until it is full.
                "parquet.block.size", Long.toString(32 << 20),
                "delta.kernel.default.parquet.writer.targetMaxFileSize", Long.toString(maxFileBytes));
    }

    /** Kernel's paths have a scheme, but are not escaped. */
    static Path pathOf(String path) {
        return Path.of(path.startsWith(SCHEME) ? path.substring(SCHEME.length()) : path);
    }

    static String nameOf(Path path) {
        return SCHEME + path.toAbsolutePath().normalize();
    }

    /** The names in a folder, in order; none if there is no such folder. */
    static List<String> names(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> file.getFileName().toString()).sorted().toList();
        } catch (NoSuchFileException missing) {
            return List.of();
        }
    }

    @Override
    public CloseableIterator<FileStatus> listFrom(String path) throws IOException {
        Path first = pathOf(path);
        Path folder = AtomicFile.folderOf(first);
        if (!Files.isDirectory(folder)) {
            throw new FileNotFoundException(folder.toString());
        }
        List<FileStatus> files = new ArrayList<>();
        for (String name : names(folder)) {
            try {
                if (name.compareTo(first.getFileName().toString()) >= 0) {
                    files.add(getFileStatus(nameOf(folder.resolve(name))));
                }
            } catch (FileNotFoundException cleanedUp) {
                // The file was deleted after the folder was listed.
            }
        }
        return Utils.toCloseableIterator(files.iterator());
    }

    @Override
    public FileStatus getFileStatus(String path) throws IOException {
        try {
            BasicFileAttributes file = Files.readAttributes(pathOf(path), BasicFileAttributes.class);
            return FileStatus.of(path, file.size(), file.lastModifiedTime().toMillis());
        } catch (NoSuchFileException missing) {
            throw new FileNotFoundException(missing.getFile());
        }
    }

    @Override
    public String resolvePath(String path) {
        return nameOf(pathOf(path));
    }

    @Override
    public boolean mkdirs(String path) throws IOException {
        AtomicFile.makeFolders(pathOf(path));
        return true;
    }

    @Override
    public InputFile newInputFile(String path, long size) {
        return new Stored(path);
    }

    @Override
    public OutputFile newOutputFile(String path) {
        return new Writable(path);
    }

    @Override
    public boolean delete(String path) throws IOException {
        return Files.deleteIfExists(pathOf(path));
    }

    @Override
    public Optional<String> getConf(String key) {
        return Optional.ofNullable(settings.get(key));
    }

    @Override
    public void copyFileAtomically(String from, String to, boolean overwrites) throws IOException {
        try (AtomicFile file = new AtomicFile(pathOf(to))) {
            Files.copy(pathOf(from), file.out());
            file.publish(overwrites);
        }
    }

    private record Stored(String path) implements InputFile {
        @Override
        public long length() throws IOException {
            return Files.size(pathOf(path));
        }

        @Override
        public SeekableInputStream newStream() throws IOException {
            RandomAccessFile file = new RandomAccessFile(pathOf(path).toFile(), "r");
            return new SeekableInputStream() {
                @Override
                public long getPos() throws IOException {
                    return file.getFilePointer();
                }

                @Override
                public void seek(long position) throws IOException {
                    file.seek(position);
                }

                @Override
                public void readFully(byte[] into, int start, int length) throws IOException {
                    file.readFully(into, start, length);
                }

                @Override
                public int read() throws IOException {
                    return file.read();
                }

                @Override
                public int read(byte[] into, int start, int length) throws IOException {
                    return file.read(into, start, length);
                }

                @Override
                public void close() throws IOException {
                    file.close();
                }
            };
        }
    }

    private record Writable(String path) implements OutputFile {
        @Override
        public PositionOutputStream create(boolean onlyIfAbsent) throws IOException {
            AtomicFile file = new AtomicFile(pathOf(path));
            return new PositionOutputStream() {
                private long position;
                private boolean closed;

                @Override
                public long getPos() {
                    return position;
                }

                @Override
                public void write(int one) throws IOException {
                    write(new byte[] {(byte) one}, 0, 1);
                }

                @Override
                public void write(byte[] bytes, int start, int length) throws IOException {
                    try {
                        file.out().write(bytes, start, length);
                    } catch (IOException failed) {
                        // Kernel closes the stream after a failure too, which must not publish a part of a checkpoint.
                        closed = true;
                        file.close();
                        throw failed;
                    }
                    position += length;
                }

                @Override
                public void close() throws IOException {
                    if (!closed) {
                        closed = true;
                        try (file) {
                            file.publish(!onlyIfAbsent);
                        }
                    }
                }
            };
        }

        @Override
        public void writeAtomically(CloseableIterator<String> lines, boolean overwrites) throws IOException {
            try (lines;
                    AtomicFile file = new AtomicFile(pathOf(path))) {
                while (lines.hasNext()) {
                    file.out().write((lines.next() + "\n").getBytes(UTF_8));
                }
                file.publish(overwrites);
            }
        }
    }
}
