package dev.tenon.join.plan;

/** The left of a join is the chain so far; the right is one relation. */
public enum Side {
    LEFT,
    RIGHT;

    public Side other() {
        return this == LEFT ? RIGHT : LEFT;
    }
}
