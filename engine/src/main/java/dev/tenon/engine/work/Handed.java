package dev.tenon.engine.work;

import dev.tenon.join.plan.Side;
import dev.tenon.join.step.Row;

/** A row that can match in a join, and whose key there belongs to another shard than the one that had it. */
record Handed(int join, Side side, Row row) {}
