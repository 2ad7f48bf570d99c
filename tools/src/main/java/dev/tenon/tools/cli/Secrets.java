package dev.tenon.tools.cli;

import java.util.regex.Pattern;

/** Keeps passwords out of messages. */
public final class Secrets {
    // Up to the last @, since a password that was not percent-encoded may hold / and @ itself.
    private static final Pattern USER_INFO = Pattern.compile("://\\S{1,2000}@");
    private static final Pattern PARAMETER =
            Pattern.compile("(?i)(password|pwd|token|secret) ?= ?(?:\"[^\"\\n]*\"|'[^'\\n]*'|[^&\\s]+)");

    private Secrets() {}

    public static String mask(String text) {
        return PARAMETER.matcher(USER_INFO.matcher(text).replaceAll("://***@")).replaceAll("$1=***");
    }
}
