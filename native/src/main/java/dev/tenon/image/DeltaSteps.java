package dev.tenon.image;

import io.quarkus.deployment.annotations.BuildStep;
import io.quarkus.deployment.builditem.nativeimage.NativeImageResourcePatternsBuildItem;
import io.quarkus.deployment.builditem.nativeimage.ReflectiveClassBuildItem;

/** Delta Kernel, Parquet, and the little of Hadoop that Parquet uses: its settings and its codecs. */
public final class DeltaSteps {

    /** Parquet makes the codec that a file names. These are the ones that need no further library. */
    @BuildStep
    ReflectiveClassBuildItem codecs() {
        return ReflectiveClassBuildItem.builder(
                        "org.apache.hadoop.io.compress.GzipCodec",
                        "org.apache.hadoop.io.compress.Lz4Codec",
                        "org.apache.parquet.hadoop.codec.Lz4RawCodec",
                        "org.apache.parquet.hadoop.codec.SnappyCodec",
                        "org.apache.parquet.hadoop.codec.ZstandardCodec")
                .build();
    }

    /** Parquet finds its generated bit packers by name, and reads the field "factory" of each. */
    @BuildStep
    ReflectiveClassBuildItem bitPackers(Libraries libraries) {
        return ReflectiveClassBuildItem.builder(
                        libraries.matching("org\\.apache\\.parquet\\.column\\.values\\.bitpacking\\.\\w+[BL]E"))
                .fields()
                .build();
    }

    /** Kernel turns a report of each scan and commit into JSON, by its getters, and writes domain metadata likewise. */
    @BuildStep
    ReflectiveClassBuildItem writtenAsJson(Libraries libraries) {
        return ReflectiveClassBuildItem.builder(libraries.matching(
                        "io\\.delta\\.kernel\\.(internal\\.)?metrics\\..*", "io\\.delta\\.kernel\\..*MetadataDomain"))
                .methods()
                .fields()
                .build();
    }

    /** Kernel and Parquet each have a copy of Jackson, which makes these parts of itself by name. */
    @BuildStep
    ReflectiveClassBuildItem copiesOfJackson(Libraries libraries) {
        return ReflectiveClassBuildItem.builder(libraries.matching(".*\\.databind\\.ext\\.Java7\\w+Impl"))
                .build();
    }

    @BuildStep
    NativeImageResourcePatternsBuildItem hadoopDefaults() {
        return NativeImageResourcePatternsBuildItem.builder()
                .includeGlobs("core-default.xml", "common-version-info.properties")
                .build();
    }
}
