package dev.tenon.tools.auth;

/** The reply to a request that is not let in. */
public record Denial(int status, String reason) {}
