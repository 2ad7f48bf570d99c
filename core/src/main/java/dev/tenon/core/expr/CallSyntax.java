package dev.tenon.core.expr;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** How a call is written out: one piece of text before each argument, and one after the last. */
public final class CallSyntax {
    static final int OR = 1;
    static final int AND = 2;
    static final int NOT = 3;
    static final int COMPARISON = 4;
    static final int SUM = 5;
    static final int PRODUCT = 6;
    static final int SIGN = 7;
    private static final int CLOSED = 8;

    /** Writes the one argument and nothing else. */
    static final CallSyntax UNSEEN = new CallSyntax(CLOSED, List.of("", ""));

    /** Writes the same, and marks the argument as {@link Bytes}. */
    static final CallSyntax BYTES = new CallSyntax(CLOSED, List.of("", ""));

    private final int precedence;
    private final List<String> pieces;

    private CallSyntax(int precedence, List<String> pieces) {
        this.precedence = precedence;
        this.pieces = pieces;
    }

    static CallSyntax operator(int precedence, String... pieces) {
        return new CallSyntax(precedence, List.of(pieces));
    }

    static CallSyntax operator(int precedence, List<String> pieces) {
        return new CallSyntax(precedence, pieces);
    }

    static CallSyntax infix(int precedence, String symbol, int arguments) {
        return new CallSyntax(precedence, around("", " " + symbol + " ", "", arguments));
    }

    static CallSyntax function(String name, int arguments) {
        return closed(arguments == 0 ? List.of(name + "()") : around(name + "(", ", ", ")", arguments));
    }

    /** Creates the syntax of a form that needs no parentheses around itself or its arguments. */
    static CallSyntax closed(List<String> pieces) {
        return new CallSyntax(CLOSED, pieces);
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

    boolean opensWith(String piece) {
        return pieces.get(0).equals(piece);
    }

    /** The name of a function, or the symbol of an operator that stands between its operands. */
    String word() {
        String first = pieces.get(0);
        return first.isEmpty() ? pieces.get(1).strip() : first.split("[( ]", 2)[0];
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
