package dev.tenon.sql.query;

import dev.tenon.core.expr.Constant;

/**
 * A piece of SQL text.
 *
 * @param text for a string or a quoted name, what the quotes hold, with escapes undone
 * @param key a word in upper case, or a symbol; empty for all else, so that it equals no keyword
 * @param written the token as the query has it
 */
record Token(Kind kind, String text, String key, String written, int offset) {
    enum Kind {
        WORD,
        QUOTED_NAME,
        STRING,
        NUMBER,
        SYMBOL,
        END
    }

    boolean is(String keyword) {
        return key.equals(keyword);
    }

    boolean isName() {
        return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
    }

    String describe() {
        return switch (kind) {
            case END -> "the end of the SQL";
            case STRING -> Constant.of(text).sql();
            case WORD, QUOTED_NAME, NUMBER, SYMBOL -> "\"" + text + "\"";
        };
    }
}
