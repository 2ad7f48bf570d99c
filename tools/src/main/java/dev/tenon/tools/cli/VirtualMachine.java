package dev.tenon.tools.cli;

/** What differs between the JVM and the native executable. */
public final class VirtualMachine {
    private VirtualMachine() {}

    public static boolean isNative() {
        return System.getProperty("org.graalvm.nativeimage.imagecode") != null;
    }

    /**
     * Says how a user sets an option such as {@code -Xmx1g}. The native executable takes it as an argument, because it
     * may be run without the launcher script.
     */
    public static String howToSet(String option) {
        return (isNative() ? "the argument " : "TENON_JAVA_OPTS=") + option;
    }
}
