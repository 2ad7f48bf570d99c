package dev.tenon.core.expr;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** How a call is written out: one piece of text before each argument, and one after the last. */
public final class Spelling {
    static final int OR = 1;
    static final int AND = 2;
    static final int NOT = 3;
    static final int COMPARISON = 4;
    static final int SUM = 5;
    static final int PRODUCT = 6;
    static final int SIGN = 7;
    private static final int CLOSED = 8;

    /** Writes the one argument and nothing else. */
    static final Spelling UNSEEN = new Spelling(CLOSED, List.of("", ""));

    private final int precedence;
    private final List<String> pieces;

    private Spelling(int precedence, List<String> pieces) {
        this.precedence = precedence;
        this.pieces = pieces;
    }

    static Spelling operator(int precedence, String... pieces) {
        return new Spelling(precedence, List.of(pieces));
    }

    static Spelling operator(int precedence, List<String> pieces) {
        return new Spelling(precedence, pieces);
    }

    static Spelling infix(int precedence, String symbol, int arguments) {
        return new Spelling(precedence, around("", " " + symbol + " ", "", arguments));
    }

    static Spelling function(String name, int arguments) {
        return closed(arguments == 0 ? List.of(name + "()") : around(name + "(", ", ", ")", arguments));
    }

    /** For a form that needs no parentheses, inside or out. */
    static Spelling closed(List<String> pieces) {
        return new Spelling(CLOSED, pieces);
    }

    static List<String> around(String first, String between, String last, int arguments) {
        List<String> pieces = new ArrayList<>();
        pieces.add(first);
        pieces.addAll(Collections.nCopies(arguments - 1, between));
        pieces.add(last);
        return pieces;
    }

    /** A name, in backticks unless it is one plain word. */
    public static String name(String name) {
        boolean plain = !name.isEmpty() && !Character.isDigit(name.charAt(0));
        for (int i = 0; plain && i < name.length(); i++) {
            plain = Character.isLetterOrDigit(name.charAt(i)) || name.charAt(i) == '_';
        }
        return plain ? name : "`" + name.replace("`", "``") + "`";
    }

    static String quoted(String text) {
        return "'" + text.replace("\\", "\\\\").replace("'", "''").replace("\n", "\\n") + "'";
    }

    String write(List<Expr> arguments, boolean signature) {
        StringBuilder out = new StringBuilder(pieces.get(0));
        for (int i = 0; i < arguments.size(); i++) {
            Expr argument = arguments.get(i);
            String text = signature ? argument.signature() : argument.sql();
            boolean leftOfItsKind = i == 0 && pieces.get(0).isEmpty() && precedence != COMPARISON;
            boolean bare = precedence == CLOSED || precedenceOf(argument) > precedence - (leftOfItsKind ? 1 : 0);
            out.append(bare ? text : "(" + text + ")").append(pieces.get(i + 1));
        }
        return out.toString();
    }

    private static int precedenceOf(Expr expr) {
        if (expr instanceof Call call) {
            return call.spelling().equals(UNSEEN)
                    ? precedenceOf(call.arguments().get(0))
                    : call.spelling().precedence;
        }
        return CLOSED;
    }
}
