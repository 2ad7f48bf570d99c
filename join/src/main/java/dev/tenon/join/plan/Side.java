package dev.tenon.join.plan;

/** A side of a join. Its ordinal is the number of that input. */
public enum Side {
    LEFT,
    RIGHT;

    public Side other() {
        return this == LEFT ? RIGHT : LEFT;
    }
}
