package dev.tenon.image;

import io.quarkus.deployment.annotations.BuildStep;
import io.quarkus.deployment.builditem.nativeimage.NativeImageAllowIncompleteClasspathBuildItem;
import io.quarkus.deployment.builditem.nativeimage.ReflectiveClassBuildItem;
import io.quarkus.deployment.builditem.nativeimage.RuntimeInitializedPackageBuildItem;
import io.quarkus.deployment.pkg.builditem.CurateOutcomeBuildItem;
import io.quarkus.maven.dependency.ResolvedDependency;
import io.quarkus.paths.PathVisit;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jboss.jandex.Indexer;

/** What holds for all the libraries that have no Quarkus extension. */
public final class LibrarySteps {
    private static final Set<String> INDEXED_GROUPS = Set.of(
            "dev.tenon",
            "io.debezium",
            "org.postgresql",
            "com.mysql",
            "org.mariadb.jdbc",
            "io.delta",
            "org.apache.parquet",
            "at.yawk.lz4",
            "com.h2database");

    @BuildStep
    Libraries index(CurateOutcomeBuildItem application) {
        Indexer indexer = new Indexer();
        for (ResolvedDependency library : application.getApplicationModel().getRuntimeDependencies()) {
            if (INDEXED_GROUPS.contains(library.getGroupId())) {
                library.getContentTree().walk(file -> add(file, indexer));
            }
        }
        return new Libraries(indexer.complete());
    }

    /**
     * Quarkus runs static initialisers during the build. These libraries start threads, load C libraries and read the
     * machine in theirs. Run at first use, they also add nothing to the start of a pipeline that does not use them.
     */
    @BuildStep
    List<RuntimeInitializedPackageBuildItem> initialisedAtFirstUse() {
        return Stream.of(
                        // Debezium, the drivers and what they bring
                        "io.debezium",
                        "org.apache.kafka.connect",
                        "com.github.shyiko",
                        "org.postgresql",
                        "com.mysql",
                        "org.mariadb",
                        "org.antlr",
                        "com.google.protobuf",
                        "org.locationtech",
                        // Delta Kernel and what it brings
                        "io.delta",
                        "org.apache.parquet",
                        "shaded.parquet",
                        "org.apache.hadoop",
                        "org.apache.commons",
                        "org.roaringbitmap",
                        // The codecs, Avro and the embedded store
                        "org.xerial.snappy",
                        "com.github.luben.zstd",
                        "net.jpountz",
                        "io.airlift",
                        "org.apache.avro",
                        "org.h2")
                .map(RuntimeInitializedPackageBuildItem::new)
                .toList();
    }

    /** The drivers and Hadoop name optional libraries, such as those of cloud vendors, which Tenon does not have. */
    @BuildStep
    NativeImageAllowIncompleteClasspathBuildItem optionalLibraries() {
        return new NativeImageAllowIncompleteClasspathBuildItem("tenon-native");
    }

    /** The embedded store's library makes its file systems by name. */
    @BuildStep
    ReflectiveClassBuildItem embeddedStore(Libraries libraries) {
        return ReflectiveClassBuildItem.builder(libraries.subtypesOf("org.h2.store.fs.FilePath"))
                .build();
    }

    /** A Kafka client's {@code config.providers} may name these, to take a secret from a file or a variable. */
    @BuildStep
    ReflectiveClassBuildItem kafkaConfigProviders() {
        return ReflectiveClassBuildItem.builder(
                        "org.apache.kafka.common.config.provider.DirectoryConfigProvider",
                        "org.apache.kafka.common.config.provider.EnvVarConfigProvider",
                        "org.apache.kafka.common.config.provider.FileConfigProvider")
                .build();
    }

    /** Kafka's OAuth login checks its token with this, which {@code Clients} names and Quarkus does not declare. */
    @BuildStep
    ReflectiveClassBuildItem kafkaTokenValidator() {
        return ReflectiveClassBuildItem.builder("org.apache.kafka.common.security.oauthbearer.ClientJwtValidator")
                .build();
    }

    private static void add(PathVisit file, Indexer indexer) {
        String name = file.getRelativePath("/");
        if (name.endsWith(".class") && !name.startsWith("META-INF/")) {
            try (InputStream bytes = Files.newInputStream(file.getPath())) {
                indexer.index(bytes);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
