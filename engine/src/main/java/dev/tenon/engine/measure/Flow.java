package dev.tenon.engine.measure;

import dev.tenon.engine.header.Counts;

/** The names, among the header's numbers, of the counts of rows that enter and leave one operator. */
record Flow(String left, String right, String matches, String unmatched) {
    Flow(int operator) {
        this(name(operator, 'l'), name(operator, 'r'), name(operator, 'm'), name(operator, 'u'));
    }

    String rows(int input) {
        return input == 0 ? left : right;
    }

    private static String name(int operator, char count) {
        return Counts.MEASURED + operator + count;
    }
}
