package dev.tenon.engine.connector;

import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Snappy and zstd are C libraries, which are unpacked into the temporary folder at their first use. */
public final class CodecLibraries {
    private static final Set<String> LOADERS =
            Set.of("org.xerial.snappy.SnappyLoader", "com.github.luben.zstd.util.Native");

    private CodecLibraries() {}

    /** The cause and the fix, if this was thrown because one of them could not be loaded. */
    public static Optional<String> whyNotLoaded(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .filter(cause ->
                        Stream.of(cause.getStackTrace()).anyMatch(frame -> LOADERS.contains(frame.getClassName())))
                .findFirst()
                .map(cause -> "the library for snappy or zstd cannot be unpacked into "
                        + System.getProperty("java.io.tmpdir")
                        + " and loaded from there\n  name a folder that can be written and is not mounted noexec:"
                        + " -Djava.io.tmpdir=DIR, in TENON_JAVA_OPTS or as an argument of the native executable");
    }
}
