package dev.tenon.core.value;

import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;

/** The character U+FEFF at the start of a file, which names the file's encoding. */
public record ByteOrderMark(Charset encoding, int length) {
    public static final int MAX_LENGTH = 4;

    /** The mark that these first bytes of a file start with, if any. */
    public static Optional<ByteOrderMark> of(byte[] first) {
        if (first.length == 0 || first[0] > 0) {
            return Optional.empty();
        }
        // The mark of UTF-32LE starts with that of UTF-16LE.
        return Stream.of("UTF-8", "UTF-32LE", "UTF-32BE", "UTF-16LE", "UTF-16BE")
                .map(Charset::forName)
                .flatMap(encoding -> {
                    byte[] mark = "\ufeff".getBytes(encoding);
                    return Arrays.equals(first, 0, Math.min(first.length, mark.length), mark, 0, mark.length)
                            ? Stream.of(new ByteOrderMark(encoding, mark.length))
                            : Stream.empty();
                })
                .findFirst();
    }
}
