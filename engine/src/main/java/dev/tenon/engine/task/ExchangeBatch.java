package dev.tenon.engine.task;

/** Packed rows on their way from one shard to another. The sender stores it until the receiver is known to have it. */
public record ExchangeBatch(int from, int to, long number, byte[] bytes) {}
