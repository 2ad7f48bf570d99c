package dev.tenon.cdc;

import dev.tenon.engine.connector.ConnectorError;

/** A database is out of reach or not set up. */
public final class DatabaseError extends ConnectorError {
    private static final long serialVersionUID = 1;

    private DatabaseError(String message, boolean mayPass) {
        super(message, mayPass);
    }

    /** It stays until somebody acts. */
    public static DatabaseError lasting(String message) {
        return new DatabaseError(message, false);
    }

    /** Another try may work. */
    public static DatabaseError passing(String message) {
        return new DatabaseError(message, true);
    }
}
