package dev.tenon.engine.task;

/** Serialized rows on their way to another shard. The sender stores them until the receiver is known to have them. */
public record ExchangeBatch(int from, int to, long number, byte[] bytes) {}
