package dev.tenon.image;

import io.quarkus.deployment.annotations.BuildStep;
import io.quarkus.deployment.builditem.nativeimage.NativeImageProxyDefinitionBuildItem;
import io.quarkus.deployment.builditem.nativeimage.NativeImageResourceBundleBuildItem;
import io.quarkus.deployment.builditem.nativeimage.NativeImageResourcePatternsBuildItem;
import io.quarkus.deployment.builditem.nativeimage.ReflectiveClassBuildItem;
import io.quarkus.deployment.builditem.nativeimage.ServiceProviderBuildItem;
import java.util.List;
import java.util.stream.Stream;

/** Embedded Debezium, and the drivers of PostgreSQL, MySQL and MariaDB. */
public final class DatabaseSteps {
    @BuildStep
    List<ServiceProviderBuildItem> services() {
        return Stream.of(
                        "java.sql.Driver",
                        "io.debezium.spi.snapshot.Snapshotter",
                        "io.debezium.snapshot.spi.SnapshotLock",
                        "io.debezium.snapshot.spi.SnapshotQuery",
                        "io.debezium.pipeline.notification.channels.NotificationChannel",
                        "io.debezium.pipeline.signal.actions.SignalActionProvider",
                        "io.debezium.pipeline.signal.channels.SignalChannelReader",
                        "org.mariadb.jdbc.plugin.AuthenticationPluginFactory",
                        "org.mariadb.jdbc.plugin.Codec",
                        "org.mariadb.jdbc.plugin.CredentialPlugin",
                        "org.mariadb.jdbc.plugin.TlsSocketPlugin")
                .map(ServiceProviderBuildItem::allProvidersFromClassPath)
                .toList();
    }

    /** A setting names each of these by its class, if only by default, and Debezium calls its constructor. */
    @BuildStep
    ReflectiveClassBuildItem namedInDebeziumSettings(Libraries libraries) {
        return ReflectiveClassBuildItem.builder(libraries.subtypesOf(
                        "io.debezium.connector.common.RelationalBaseSourceConnector",
                        "io.debezium.connector.SourceInfoStructMaker",
                        "io.debezium.pipeline.txmetadata.spi.TransactionMetadataFactory",
                        "io.debezium.relational.history.SchemaHistory",
                        "io.debezium.relational.mapping.ColumnMapper",
                        "io.debezium.spi.converter.CustomConverter",
                        "io.debezium.spi.topic.TopicNamingStrategy"))
                .build();
    }

    /** Debezium looks among the methods of each of its services for those that want another service. */
    @BuildStep
    ReflectiveClassBuildItem injectedByDebezium(Libraries libraries) {
        return ReflectiveClassBuildItem.builder(libraries.withMethodAnnotated("io.debezium.service.spi.InjectService"))
                .methods()
                .build();
    }

    /** Jackson maps these to JSON and back: what Tenon stores of a capture's progress, and MariaDB's character sets. */
    @BuildStep
    ReflectiveClassBuildItem mappedToJson(Libraries libraries) {
        return ReflectiveClassBuildItem.builder(libraries.matching(
                        "dev\\.tenon\\.cdc\\.(LogOffset|TableSignature|CaptureCheckpoint\\$.*)",
                        "io\\.debezium\\..*\\.MariaDbCharsetRegistry\\$.*"))
                .methods()
                .fields()
                .build();
    }

    /** The classes whose private fields {@code dev.tenon.cdc.DebeziumInternals} reads or replaces. */
    @BuildStep
    ReflectiveClassBuildItem debeziumInternals(Libraries libraries) {
        return ReflectiveClassBuildItem.builder(libraries.subtypesOf(
                        "io.debezium.connector.base.ChangeEventQueue",
                        "io.debezium.connector.common.BaseSourceTask",
                        "io.debezium.connector.postgresql.connection.PostgresReplicationConnection",
                        "io.debezium.pipeline.ChangeEventSourceCoordinator",
                        "io.debezium.pipeline.source.spi.ChangeEventSourceFactory",
                        "io.debezium.relational.RelationalDatabaseSchema",
                        "io.debezium.relational.TableSchemaBuilder",
                        "io.debezium.snapshot.SnapshotterService",
                        "com.github.shyiko.mysql.binlog.BinaryLogClient",
                        "com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer"))
                .constructors(false)
                .fields()
                .build();
    }

    /** {@code PostgresTask} wraps Debezium's connection, so that it makes no slot. */
    @BuildStep
    NativeImageProxyDefinitionBuildItem replicationConnection() {
        return new NativeImageProxyDefinitionBuildItem(
                "io.debezium.connector.postgresql.connection.ReplicationConnection");
    }

    @BuildStep
    ReflectiveClassBuildItem replicationConnectionMethods() {
        return ReflectiveClassBuildItem.builder(
                        "io.debezium.connector.postgresql.connection.ReplicationConnection", "java.lang.AutoCloseable")
                .methods()
                .build();
    }

    /** The drivers make these by name: typed values, socket factories, kinds of URL, loggers and exceptions. */
    @BuildStep
    ReflectiveClassBuildItem namedByDrivers(Libraries libraries) {
        List<String> kinds = libraries.subtypesOf(
                "org.postgresql.util.PGobject",
                "org.postgresql.ssl.WrappedFactory",
                "com.mysql.cj.CacheAdapterFactory",
                "com.mysql.cj.conf.ConnectionUrl",
                "com.mysql.cj.exceptions.CJException",
                "com.mysql.cj.jdbc.AbandonedConnectionCleanupThread",
                "com.mysql.cj.log.Log",
                "com.mysql.cj.protocol.SocketFactory",
                "com.mysql.cj.telemetry.TelemetryHandler");
        return ReflectiveClassBuildItem.builder(kinds).build();
    }

    /** MariaDB's driver maps options to fields and methods, and PostgreSQL's finds its type names in fields. */
    @BuildStep
    ReflectiveClassBuildItem readByDrivers() {
        return ReflectiveClassBuildItem.builder(
                        "org.mariadb.jdbc.Configuration",
                        "org.mariadb.jdbc.Configuration$Builder",
                        "org.postgresql.core.Oid")
                .fields()
                .methods()
                .build();
    }

    /** Versions, and tables of character sets, time zones, ciphers and options. */
    @BuildStep
    NativeImageResourcePatternsBuildItem resources() {
        return NativeImageResourcePatternsBuildItem.builder()
                .includeGlobs(
                        "io/debezium/**/build.version",
                        "charset_mappings.json",
                        "com/mysql/cj/**/*.properties",
                        "mariadb.properties",
                        "driver.properties",
                        "deprecated.properties")
                .build();
    }

    @BuildStep
    NativeImageResourceBundleBuildItem mySqlMessages() {
        return new NativeImageResourceBundleBuildItem("com.mysql.cj.LocalizedErrorMessages");
    }
}
