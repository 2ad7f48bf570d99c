package dev.tenon.sql.query;

import java.util.List;

/** A parser's place in the tokens. */
final class Tokens {
    private final List<Token> all;
    private int at;

    Tokens(String sql, int firstOffset) {
        this.all = Lexer.tokens(sql).stream()
                .map(token -> new Token(
                        token.kind(), token.text(), token.key(), token.written(), firstOffset + token.offset()))
                .toList();
    }

    Token peek() {
        return peek(0);
    }

    Token peek(int ahead) {
        return all.get(Math.min(at + ahead, all.size() - 1));
    }

    Token next() {
        Token token = peek();
        at++;
        return token;
    }

    int position() {
        return at;
    }

    /** The tokens that have been read from a {@link #position} on. */
    List<Token> since(int position) {
        return all.subList(position, at);
    }

    /** Their text, with one space for each run of spaces and comments. */
    String writtenSince(int position) {
        StringBuilder text = new StringBuilder();
        int end = all.get(position).offset();
        for (Token token : since(position)) {
            text.append(token.offset() > end ? " " : "").append(token.written());
            end = token.offset() + token.written().length();
        }
        return text.toString();
    }

    boolean atEnd() {
        return peek().kind() == Token.Kind.END;
    }

    /** Consumes these keywords or symbols if all of them come next, and returns whether it did. */
    boolean take(String... keys) {
        for (int i = 0; i < keys.length; i++) {
            if (!peek(i).is(keys[i])) {
                return false;
            }
        }
        at += keys.length;
        return true;
    }

    /** Consumes a keyword or symbol, or throws an error that shows {@code form} as the correct syntax. */
    void expect(String key, String form) {
        if (!take(key)) {
            throw expected(Character.isLetter(key.charAt(0)) ? key : "\"" + key + "\"", "write " + form);
        }
    }

    Token name(String what, String fix) {
        if (!peek().isName()) {
            throw expected(what, fix);
        }
        return next();
    }

    QueryError expected(String what, String fix) {
        return new QueryError(
                QueryError.Code.SYNTAX, peek().offset(), "expected " + what + ", but found " + peek().describe(), fix);
    }
}
