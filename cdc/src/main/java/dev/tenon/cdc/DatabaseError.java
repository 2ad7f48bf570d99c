package dev.tenon.cdc;

/** A database is out of reach or not set up. The message gives the cause and the fix, and holds no password. */
public final class DatabaseError extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean mayPass;

    private DatabaseError(String message, boolean mayPass) {
        super(message, null, false, false);
        this.mayPass = mayPass;
    }

    /** It stays until somebody acts. */
    public static DatabaseError lasting(String message) {
        return new DatabaseError(message, false);
    }

    /** Another try may work. */
    public static DatabaseError passing(String message) {
        return new DatabaseError(message, true);
    }

    public boolean mayPass() {
        return mayPass;
    }
}
