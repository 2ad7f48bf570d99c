package dev.tenon.engine.task;

/**
 * Serialized rows on their way from one shard to another. The sender stores the batch until the receiver is known to
 * have it.
 */
public record ExchangeBatch(int from, int to, long number, byte[] bytes) {}
