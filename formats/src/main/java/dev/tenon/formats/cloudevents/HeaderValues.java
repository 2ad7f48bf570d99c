package dev.tenon.formats.cloudevents;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Optional;

/** Converts between CloudEvent attribute values and HTTP header values. */
public final class HeaderValues {
    private HeaderValues() {}

    /** Recovers the text that was sent. The server reads a header as Latin-1, but most senders write UTF-8. */
    public static String text(String header) {
        return isAscii(header)
                ? header
                : utf8(header.getBytes(StandardCharsets.ISO_8859_1)).orElse(header);
    }

    /** Undoes percent-encoding. Many senders do not encode, so a value that is not validly encoded is taken as it is. */
    public static String decode(String value) {
        return value.indexOf('%') < 0
                ? value
                : unescape(value.getBytes(UTF_8)).flatMap(HeaderValues::utf8).orElse(value);
    }

    /** Percent-encodes a value to printable ASCII. Spaces inside it stay, since many receivers do not decode. */
    public static String encode(String value) {
        return encode(value, "%\"");
    }

    /** Encodes for a receiver that never decodes, so a value that is printable ASCII stays as it is. */
    public static String printable(String value) {
        return encode(value, "");
    }

    private static String encode(String value, String reserved) {
        StringBuilder header = new StringBuilder();
        byte[] bytes = value.getBytes(UTF_8);
        for (int i = 0; i < bytes.length; i++) {
            boolean innerSpace = bytes[i] == ' ' && i > 0 && i < bytes.length - 1;
            if (innerSpace || (bytes[i] > ' ' && bytes[i] < 0x7f && reserved.indexOf(bytes[i]) < 0)) {
                header.append((char) bytes[i]);
            } else {
                header.append('%').append(HexFormat.of().withUpperCase().toHexDigits(bytes[i]));
            }
        }
        return header.toString();
    }

    private static boolean isAscii(String header) {
        for (int i = 0; i < header.length(); i++) {
            if (header.charAt(i) > 0x7f) {
                return false;
            }
        }
        return true;
    }

    private static Optional<byte[]> unescape(byte[] sent) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(sent.length);
        int at = 0;
        while (at < sent.length) {
            if (sent[at] != '%') {
                bytes.write(sent[at++]);
            } else if (at + 2 < sent.length
                    && HexFormat.isHexDigit(sent[at + 1])
                    && HexFormat.isHexDigit(sent[at + 2])) {
                bytes.write(HexFormat.fromHexDigit(sent[at + 1]) * 16 + HexFormat.fromHexDigit(sent[at + 2]));
                at += 3;
            } else {
                return Optional.empty();
            }
        }
        return Optional.of(bytes.toByteArray());
    }

    private static Optional<String> utf8(byte[] bytes) {
        try {
            return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
        } catch (CharacterCodingException notUtf8) {
            return Optional.empty();
        }
    }
}
