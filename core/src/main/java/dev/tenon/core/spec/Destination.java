package dev.tenon.core.spec;

/**
 * Where one of a plan's results goes: an entry of {@code outputs}, or the top-level {@code to}.
 *
 * @param name its key under {@code outputs}, or {@link #UNNAMED}. Waiting results are stored with it.
 * @param result its place among the plan's results
 */
public record Destination(String name, int result, To to) {
    /** The name of the results of a top-level {@code query}. */
    public static final String UNNAMED = "";

    public boolean isNamed() {
        return !name.equals(UNNAMED);
    }

    /** Names the results, for messages. */
    public String subject() {
        return subjectOf(name);
    }

    static String subjectOf(String name) {
        return name.equals(UNNAMED) ? "the results" : "the output " + name;
    }
}
