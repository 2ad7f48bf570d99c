package dev.tenon.image;

import io.quarkus.deployment.annotations.BuildStep;
import io.quarkus.deployment.builditem.nativeimage.ExcludeConfigBuildItem;
import io.quarkus.deployment.builditem.nativeimage.JniRuntimeAccessBuildItem;
import io.quarkus.deployment.builditem.nativeimage.NativeImageResourcePatternsBuildItem;
import io.quarkus.deployment.builditem.nativeimage.ReflectiveClassBuildItem;
import io.quarkus.deployment.builditem.nativeimage.RuntimeInitializedClassBuildItem;
import java.util.List;

/** Snappy, zstd and lz4, for Kafka, Parquet and MySQL's binary log. Each is a C library that is unpacked at first use. */
public final class CodecSteps {
    /** Those for this processor. A Mac builds for itself, or in a container for Linux, so it gets both. */
    @BuildStep
    NativeImageResourcePatternsBuildItem sharedLibraries() {
        boolean isArm = System.getProperty("os.arch").equals("aarch64");
        String processor = isArm ? "aarch64" : "x86_64";
        String linuxProcessor = isArm ? "aarch64" : "amd64";
        NativeImageResourcePatternsBuildItem.Builder files = NativeImageResourcePatternsBuildItem.builder()
                .includeGlobs(
                        "org/xerial/snappy/VERSION",
                        "org/xerial/snappy/native/Linux/" + processor + "/*",
                        "linux/" + linuxProcessor + "/libzstd-jni-*",
                        "net/jpountz/util/linux/" + linuxProcessor + "/*");
        if (System.getProperty("os.name").startsWith("Mac")) {
            files.includeGlobs(
                    "org/xerial/snappy/native/Mac/" + processor + "/*",
                    "darwin/" + processor + "/libzstd-jni-*",
                    "net/jpountz/util/darwin/" + processor + "/*");
        }
        return files.build();
    }

    /** Snappy's own metadata would add its libraries for every platform. */
    @BuildStep
    ExcludeConfigBuildItem noOtherPlatforms() {
        return new ExcludeConfigBuildItem("snappy-java", "/META-INF/native-image/.*");
    }

    /** The C code reports errors through a method of Snappy's, and progress through fields of zstd's streams. */
    @BuildStep
    JniRuntimeAccessBuildItem calledFromC() {
        return new JniRuntimeAccessBuildItem(
                /* constructors= */ false,
                /* methods= */ true,
                /* fields= */ true,
                "org.xerial.snappy.SnappyNative",
                "com.github.luben.zstd.ZstdInputStreamNoFinalizer",
                "com.github.luben.zstd.ZstdOutputStreamNoFinalizer",
                "com.github.luben.zstd.ZstdBufferDecompressingStreamNoFinalizer",
                "com.github.luben.zstd.ZstdDirectBufferDecompressingStreamNoFinalizer");
    }

    /** Lz4 chooses between its C and Java forms by name, and reads the field INSTANCE of each. */
    @BuildStep
    ReflectiveClassBuildItem lz4Forms(Libraries libraries) {
        return ReflectiveClassBuildItem.builder(libraries.subtypesOf(
                        "net.jpountz.lz4.LZ4Compressor",
                        "net.jpountz.lz4.LZ4FastDecompressor",
                        "net.jpountz.lz4.LZ4SafeDecompressor",
                        "net.jpountz.xxhash.XXHash32",
                        "net.jpountz.xxhash.XXHash64",
                        "net.jpountz.xxhash.StreamingXXHash32$Factory",
                        "net.jpountz.xxhash.StreamingXXHash64$Factory"))
                .fields()
                .build();
    }

    /** These make that choice in their static initialisers. */
    @BuildStep
    List<RuntimeInitializedClassBuildItem> kafkaLz4Streams() {
        return List.of(
                new RuntimeInitializedClassBuildItem("org.apache.kafka.common.compress.Lz4BlockInputStream"),
                new RuntimeInitializedClassBuildItem("org.apache.kafka.common.compress.Lz4BlockOutputStream"));
    }
}
