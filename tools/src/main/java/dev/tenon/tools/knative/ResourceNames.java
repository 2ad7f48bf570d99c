package dev.tenon.tools.knative;

import dev.tenon.core.value.MessageDigests;
import dev.tenon.tools.cli.Failure;
import java.util.Locale;

/** Gives each of a pipeline's resources a name of its own, which is a DNS label that starts with a letter. */
record ResourceNames(String pipeline) {
    private static final int LONGEST = 63;
    private static final int LONGEST_OF_CRON_JOB = 52;
    private static final int HASH_BYTES = 4;
    private static final String LABEL = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?";

    /** Returns the name of the pipeline itself, for use as a label's value and as its Secret's name. */
    String whole() {
        return pipeline.matches(LABEL) ? pipeline : shortened(pipeline, pipeline, "", LONGEST);
    }

    /** Returns the name of one of Tenon's own parts, such as {@code join}. */
    String of(String part) {
        return of(part, LONGEST);
    }

    /** Returns the CronJob's name, which is shorter so that its Jobs can append a time. */
    String ofCronJob() {
        return of("run", LONGEST_OF_CRON_JOB);
    }

    private String of(String part, int longest) {
        String name = pipeline + "-" + part;
        return name.length() <= longest ? name : shortened(pipeline, pipeline, "-" + part, longest);
    }

    /** A feed's name with a dash gets a hash too, or pipeline a's feed b-c would collide with pipeline a-b's feed c. */
    String ofFeed(String feed) {
        String name = pipeline + "-" + feed;
        if (feed.matches("[a-z0-9]+") && name.length() <= LONGEST) {
            return name;
        }
        return shortened(
                name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-"), pipeline + "/" + feed, "", LONGEST);
    }

    static String hash(String text) {
        return MessageDigests.hex("SHA-256", text).substring(0, 2 * HASH_BYTES);
    }

    /** Checks a name that the user gives to a namespace. */
    static String label(String option, String name) {
        return checked(option, name, LABEL, "at most 63 of a-z, 0-9 and -");
    }

    /** Checks the name of a resource that the user has made. */
    static String resource(String option, String name) {
        return checked(option, name, "(?=.{1,253}$)[a-z0-9]+([.-]-*[a-z0-9]+)*", "a-z, 0-9, - and .");
    }

    private static String checked(String option, String name, String pattern, String characters) {
        if (!name.matches(pattern)) {
            throw Failure.wrongCall("%s \"%s\" is not a Kubernetes name: use %s, with a letter or digit at each end"
                    .formatted(option, name, characters));
        }
        return name;
    }

    private static String shortened(String readable, String identity, String suffix, int longest) {
        String end = "-" + hash(identity) + suffix;
        return readable.substring(0, Math.min(readable.length(), longest - end.length()))
                        .replaceAll("-+$", "")
                + end;
    }
}
