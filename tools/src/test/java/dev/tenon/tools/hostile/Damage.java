package dev.tenon.tools.hostile;

import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Seeded damage to valid text. {@code PROPS='-Dseed=N -Drounds=N'} tries other and more. */
final class Damage {
    private static final List<String> PIECES = List.of(
            "\"",
            "'",
            "{",
            "}",
            "[",
            "]",
            ",",
            ":",
            ": ",
            " ",
            "\n",
            "\n  ",
            "\t",
            "\\",
            "\\u",
            "%",
            "%zz",
            "@",
            "#",
            "&a ",
            "*a",
            "<<: ",
            "!",
            "|",
            "? ",
            "- ",
            "${",
            "$",
            ".",
            "-",
            "+",
            "/",
            "=",
            "0",
            "null",
            "{}",
            "[]",
            "true",
            "1e999999999",
            "99999999999999999999",
            "-9223372036854775808",
            "2147483648",
            "é",
            "\0",
            "\ud83d",
            "\ud83d\ude00",
            "\u0660");

    private Damage() {}

    /** Gives the parser damaged copies of the samples. Whatever it lets escape is a failure. */
    static void fuzz(int usualRounds, List<String> samples, Consumer<String> parser) {
        long seed = Long.getLong("seed", 1);
        SplittableRandom random = new SplittableRandom(seed);
        for (int round = 0; round < Integer.getInteger("rounds", usualRounds); round++) {
            String text = damaged(samples.get(round % samples.size()), random);
            try {
                parser.accept(text);
            } catch (RuntimeException | AssertionError | StackOverflowError escaped) {
                throw new AssertionError("seed %d, round %d:%n%s".formatted(seed, round, text), escaped);
            }
        }
    }

    private static String damaged(String sample, SplittableRandom random) {
        StringBuilder text = new StringBuilder(sample);
        for (int edits = random.nextInt(1, 4); edits > 0; edits--) {
            int start = random.nextInt(text.length() + 1);
            int end = Math.min(text.length(), start + random.nextInt(random.nextBoolean() ? 2 : 12));
            text.replace(
                    start,
                    end,
                    switch (random.nextInt(4)) {
                        case 0 -> "";
                        case 1 -> text.substring(start, end).repeat(random.nextInt(2, 30));
                        default -> PIECES.get(random.nextInt(PIECES.size()));
                    });
        }
        return text.toString();
    }
}
