package dev.tenon.core.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The digests that every JDK has, such as SHA-256, without their checked exception. */
public final class MessageDigests {
    private MessageDigests() {}

    public static MessageDigest create(String algorithm) {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException inEveryJdk) {
            throw new IllegalStateException(inEveryJdk);
        }
    }

    public static String hex(String algorithm, String text) {
        return HexFormat.of().formatHex(create(algorithm).digest(text.getBytes(UTF_8)));
    }
}
