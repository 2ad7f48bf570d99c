package dev.tenon.core.plan;

/** A side of a join. */
public enum Side {
    LEFT,
    RIGHT;

    public static Side ofInput(int input) {
        return input == 0 ? LEFT : RIGHT;
    }

    /** Its index among the join's inputs. */
    public int input() {
        return this == LEFT ? 0 : 1;
    }

    public Side other() {
        return this == LEFT ? RIGHT : LEFT;
    }
}
