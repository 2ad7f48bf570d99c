package dev.tenon.connectors.file;

import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileSystems;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** The regular files that a path stands for: one file, the data files below a folder, or those that a glob matches. */
public final class FileSet {
    private static final Pattern WILDCARD = Pattern.compile("[*?\\[{]");
    private static final Pattern DATA = Pattern.compile("(?is).*\\.(jsonl|ndjson|json|csv|tsv)(\\.gz)?");

    /**
     * A file as it was when it was listed.
     *
     * @param name its path below the folder, or below the glob's last folder without a wildcard
     * @param identity its inode, which survives a rename, or its name if the file system has no file keys
     */
    public record Member(Path path, String name, long bytes, long modifiedMillis, String identity) {}

    private record Scope(Path folder, int depth, PathMatcher matcher) {
        /** Skips names that start with a dot or an underscore, which writers use for unfinished files and metadata. */
        boolean takes(Path relative) {
            for (Path part : relative) {
                if (isHidden(part)) {
                    return false;
                }
            }
            return matcher.matches(relative);
        }
    }

    private FileSet() {}

    /** Whether the path is a folder or a glob. A file that exists is never taken for a glob. */
    public static boolean isMany(String path) {
        try {
            return !path.equals("-")
                    && (Files.isDirectory(Path.of(path))
                            || (WILDCARD.matcher(path).find() && !Files.exists(Path.of(path))));
        } catch (InvalidPathException reportedWhenOpened) {
            return false;
        }
    }

    /** Whether the path names a pipe or a device, which keeps nothing and cannot be read twice. */
    public static boolean isPipe(String path) {
        Path file = Path.of(path);
        return Files.exists(file) && !Files.isRegularFile(file) && !Files.isDirectory(file);
    }

    /** Whether a file at this place would be one of those of a folder or glob. */
    public static boolean wouldTake(String many, String file) {
        try {
            Scope scope = scopeOf(many);
            Path folder = real(scope.folder().toAbsolutePath().normalize());
            Path place = real(Path.of(file).toAbsolutePath().normalize());
            return place.startsWith(folder) && scope.takes(folder.relativize(place));
        } catch (IOException | InvalidPathException | FileError reportedWhenOpened) {
            return false;
        }
    }

    /** Resolves symbolic links in the part of the path that exists. */
    private static Path real(Path path) throws IOException {
        Path parent = path.getParent();
        return parent == null || Files.exists(path)
                ? path.toRealPath()
                : real(parent).resolve(path.getFileName());
    }

    /** Lists the files in the order of their names. A file that has several names is listed once. */
    public static List<Member> list(String path) {
        try {
            if (isMany(path)) {
                return list(scopeOf(path));
            }
            InputFile file = InputFile.find(path);
            if (!file.isRegular()) {
                throw new FileError(
                        file.label(), "a pipe cannot be read on from where a run stopped", "name a file or a folder");
            }
            return List.of(member(Path.of(path), file.name()));
        } catch (IOException e) {
            throw new FileError(path, "it cannot be listed: " + FileError.reason(e), "check the path and its rights");
        }
    }

    static Member member(Path path, String name) throws IOException {
        return member(path, name, Files.readAttributes(path, BasicFileAttributes.class));
    }

    /** Identifies the file by its inode alone, because a device's number may change whenever it is mounted. */
    private static Member member(Path path, String name, BasicFileAttributes attributes) {
        Object key = attributes.fileKey();
        String identity = key == null ? name : key.toString().replaceFirst(".*ino=(-?\\d+).*", "$1");
        return new Member(
                path, name, attributes.size(), attributes.lastModifiedTime().toMillis(), identity);
    }

    private static List<Member> list(Scope scope) throws IOException {
        Path folder = scope.folder();
        if (!Files.isDirectory(folder)) {
            throw new FileError(folder.toString(), "no such folder", "check the path, or make the folder");
        }
        record Found(Member member, Object key, boolean isLink) {}
        List<Found> found = new ArrayList<>();
        Files.walkFileTree(folder, Set.of(FileVisitOption.FOLLOW_LINKS), scope.depth(), new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path below, BasicFileAttributes attributes) {
                return !below.equals(folder) && isHidden(below)
                        ? FileVisitResult.SKIP_SUBTREE
                        : FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                Path relative = folder.relativize(file);
                if (attributes.isRegularFile() && scope.takes(relative)) {
                    Object key = attributes.fileKey() == null ? file : attributes.fileKey();
                    found.add(
                            new Found(member(file, relative.toString(), attributes), key, Files.isSymbolicLink(file)));
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException e) throws IOException {
                if (e instanceof NoSuchFileException || e instanceof FileSystemLoopException || isHidden(file)) {
                    return FileVisitResult.CONTINUE;
                }
                throw e;
            }
        });
        found.sort(Comparator.comparing(Found::isLink)
                .thenComparing(each -> each.member().name()));
        Set<Object> seen = new HashSet<>();
        found.removeIf(each -> !seen.add(each.key()));
        return found.stream()
                .map(Found::member)
                .sorted(Comparator.comparing(Member::name))
                .toList();
    }

    private static Scope scopeOf(String many) {
        Path path = Path.of(many);
        if (Files.isDirectory(path)) {
            return new Scope(
                    path,
                    Integer.MAX_VALUE,
                    file -> DATA.matcher(file.toString()).matches());
        }
        Path folder = path.getRoot() == null ? Path.of("") : path.getRoot();
        int plain = 0;
        while (plain < path.getNameCount() - 1
                && (!WILDCARD.matcher(path.getName(plain).toString()).find()
                        || Files.isDirectory(folder.resolve(path.getName(plain))))) {
            folder = folder.resolve(path.getName(plain++));
        }
        Path glob = path.subpath(plain, path.getNameCount());
        try {
            // As in a shell, **/ may stand for no folder at all.
            String pattern = glob.toString().replaceFirst("^\\*\\*/", "{**/,}");
            return new Scope(
                    folder.toString().isEmpty() ? Path.of(".") : folder,
                    pattern.contains("**") ? Integer.MAX_VALUE : glob.getNameCount(),
                    FileSystems.getDefault().getPathMatcher("glob:" + pattern));
        } catch (PatternSyntaxException e) {
            throw new FileError(many, "this is neither a file nor a valid glob", "close each [ and {");
        }
    }

    private static boolean isHidden(Path path) {
        String name = String.valueOf(path.getFileName());
        return name.startsWith(".") || name.startsWith("_");
    }
}
