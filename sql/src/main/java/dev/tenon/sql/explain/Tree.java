package dev.tenon.sql.explain;

import java.util.List;

/** A titled node with notes, drawn in ASCII so that every terminal and log shows it. */
record Tree(String title, List<String> notes, List<Tree> children) {
    private static final int WIDTH = 100;
    private static final int NARROWEST = 50;

    String draw() {
        StringBuilder out = new StringBuilder();
        draw(out, "", "");
        return out.toString();
    }

    private void draw(StringBuilder out, String branch, String indent) {
        out.append(branch).append(title).append('\n');
        for (String note : notes) {
            wrap(out, indent + (children.isEmpty() ? "  " : "| "), note);
        }
        for (int i = 0; i < children.size(); i++) {
            boolean last = i == children.size() - 1;
            children.get(i).draw(out, indent + (last ? "`- " : "+- "), indent + (last ? "   " : "|  "));
        }
    }

    private static void wrap(StringBuilder out, String margin, String note) {
        int room = Math.max(NARROWEST, WIDTH - margin.length() - 2);
        String hang = "";
        int start = 0;
        while (start < note.length()) {
            int end = note.length() - start <= room ? -1 : note.lastIndexOf(' ', start + room);
            if (end <= start) {
                int next = note.indexOf(' ', start + room);
                end = next < 0 ? note.length() : next;
            }
            out.append(margin).append(hang).append(note, start, end).append('\n');
            hang = "  ";
            start = end + 1;
        }
    }
}
