package dev.tenon.engine.decode;

import dev.tenon.core.spec.Column;

/** Makes the messages for values that one column cannot take. */
record ColumnErrors(Column column) {
    static final int SHOWN_CHARS = 60;

    BadRow of(String value, String cause, String fix) {
        return new BadRow(message(value, cause, fix));
    }

    BadRow ambiguous(String value, String cause, String fix) {
        return new BadRow(message(value, cause, fix), true);
    }

    BadRow wrongType(String value) {
        if (!column.type().isNested()
                && value.length() <= SHOWN_CHARS
                && value.matches("-?\\p{Sc}.*\\d|.*\\d\\h?[\\p{Sc}%]")) {
            return of(
                    value,
                    "has a unit, which a " + column.type().label() + " would lose",
                    "write the bare number, or declare the column as string");
        }
        boolean isNested = column.type().isNested();
        boolean meansNothing = value.length() <= SHOWN_CHARS
                && value.strip().matches("(?i)|-+|\\?|#?n/?a|nan|nat|nil|none|null|\\\\n");
        String fix = meansNothing
                ? "if it stands for no value, add: nulls: ['" + value + "']"
                : "correct the value, or declare the column as " + (isNested ? "json" : "string");
        return of(value, "is not " + column.type().described(), fix);
    }

    private String message(String value, String cause, String fix) {
        return "column " + column.name() + ": \"" + shown(value) + "\" " + cause + "; " + fix;
    }

    /** Text from the data, made fit for one line of a message. */
    static String shown(String text) {
        return (text.length() <= SHOWN_CHARS ? text : text.substring(0, SHOWN_CHARS) + "...")
                .replaceAll("\\p{Cc}", " ");
    }
}
