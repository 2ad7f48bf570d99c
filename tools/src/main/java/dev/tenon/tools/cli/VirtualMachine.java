package dev.tenon.tools.cli;

/** What differs between the JVM and the native executable. */
public final class VirtualMachine {
    private VirtualMachine() {}

    static boolean isNative() {
        return System.getProperty("org.graalvm.nativeimage.imagecode") != null;
    }

    /** How a user gives an option such as {@code -Xmx1g}. The executable may be run with no launcher to pass it on. */
    public static String howToSet(String option) {
        return (isNative() ? "the argument " : "TENON_JAVA_OPTS=") + option;
    }
}
