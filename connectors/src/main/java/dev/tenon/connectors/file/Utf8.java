package dev.tenon.connectors.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;

/** A record that is not valid UTF-8 is taken to be in Latin-1, as Windows extends it. */
public final class Utf8 {
    private Utf8() {}

    public static String decode(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        return text.indexOf('\ufffd') < 0 || isValid(bytes) ? text : new String(bytes, Charset.forName("windows-1252"));
    }

    static boolean isValid(byte[] bytes) {
        try {
            UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes));
            return true;
        } catch (CharacterCodingException e) {
            return false;
        }
    }
}
