package dev.tenon.image;

import com.oracle.svm.core.annotate.Substitute;
import com.oracle.svm.core.annotate.TargetClass;
import javax.management.ObjectName;

/** Keeps Debezium from registering its metrics with JMX, which works by reflection and has no reader in an executable. */
@TargetClass(className = "io.debezium.pipeline.JmxUtils")
final class WithoutJmx {
    @Substitute
    public static void registerMXBean(ObjectName name, Object bean) {}

    @Substitute
    public static void unregisterMXBean(ObjectName name) {}
}
