package dev.tenon.functions.serve;

/** The reply to a request that is not let in. */
public record Denial(int status, String reason) {}
