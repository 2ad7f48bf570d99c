package dev.tenon.core.table;

import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A key's versions in order, as a B-tree. Nearly always the root is the one leaf. A key with many versions has pages,
 * so that a change reads and writes a few of them, and not its whole history.
 */
public final class VersionTree {
    private static final int LEAF_VERSIONS = 8;
    private static final int BRANCH_CHILDREN = 16;

    /** The root, or a page. Its list is changed in place. */
    public sealed interface Node {}

    /** Oldest first. */
    public record Leaf(List<Version> versions) implements Node {}

    /** Its height is 1 if its children are leaves. */
    public record Branch(int height, List<Child> children) implements Node {}

    /** A reference to a page, with the sort key of its first version. */
    public record Child(long page, long timeMicros, Provenance provenance, boolean isDelete) {}

    /** Where the pages are kept. */
    public interface Pages {
        Node read(long page);

        long add(Node node);

        void write(long page, Node node);

        void remove(long page);
    }

    /** True of the versions up to some place in the order, and false of the rest. */
    interface UpTo {
        boolean holds(long timeMicros, Provenance provenance, boolean isDelete);

        default boolean holds(Version version) {
            return holds(version.timeMicros(), version.provenance(), version.isDelete());
        }

        static UpTo time(long timeMicros) {
            return (time, provenance, isDelete) -> time <= timeMicros;
        }
    }

    private final Pages pages;
    private Node root;

    public VersionTree(Node root, Pages pages) {
        this.root = root;
        this.pages = pages;
    }

    public Node root() {
        return root;
    }

    /** The page of a branch that has the version of this time. */
    public static long pageAt(Branch branch, long timeMicros) {
        return branch.children().get(childIndex(branch, UpTo.time(timeMicros))).page();
    }

    /** The last version for which the test holds. */
    @Nullable
    Version last(UpTo upTo) {
        Node node = root;
        while (node instanceof Branch branch) {
            node = pages.read(branch.children().get(childIndex(branch, upTo)).page());
        }
        List<Version> versions = ((Leaf) node).versions();
        int index = lastIndex(versions, upTo);
        return index < 0 ? null : versions.get(index);
    }

    /** Gives the version of a time, and then each earlier one, for as long as the visitor answers true. */
    void visitBack(long timeMicros, Predicate<Version> visitor) {
        visitBack(root, UpTo.time(timeMicros), visitor);
    }

    private boolean visitBack(Node node, UpTo upTo, Predicate<Version> visitor) {
        boolean goesOn = true;
        if (node instanceof Branch branch) {
            for (int i = childIndex(branch, upTo); goesOn && i >= 0; i--) {
                goesOn = visitBack(pages.read(branch.children().get(i).page()), upTo, visitor);
            }
        } else {
            List<Version> versions = ((Leaf) node).versions();
            for (int i = lastIndex(versions, upTo); goesOn && i >= 0; i--) {
                goesOn = visitor.test(versions.get(i));
            }
        }
        return goesOn;
    }

    static int lastIndex(List<Version> versions, UpTo upTo) {
        int index = versions.size() - 1;
        while (index >= 0 && !upTo.holds(versions.get(index))) {
            index--;
        }
        return index;
    }

    /** Gives the editor the leaf that has the place, and then each next one for as long as it answers true. */
    void edit(UpTo place, Predicate<List<Version>> editor) {
        edit(root, place, editor, true);
        Node sibling = split(root, true);
        if (sibling != null) {
            List<Child> halves =
                    new ArrayList<>(List.of(child(pages.add(root), root), child(pages.add(sibling), sibling)));
            root = new Branch(root instanceof Branch branch ? branch.height() + 1 : 1, halves);
        }
    }

    private boolean edit(Node node, @Nullable UpTo place, Predicate<List<Version>> editor, boolean isNewest) {
        if (node instanceof Leaf leaf) {
            return editor.test(leaf.versions());
        }
        List<Child> children = ((Branch) node).children();
        int first = place == null ? 0 : childIndex((Branch) node, place);
        boolean goesOn = true;
        for (int i = first; goesOn && i < children.size(); i++) {
            long page = children.get(i).page();
            Node below = pages.read(page);
            List<Child> before = below instanceof Branch branch ? List.copyOf(branch.children()) : List.of();
            boolean isLast = isNewest && i == children.size() - 1;
            goesOn = edit(below, i == first ? place : null, editor, isLast);
            Node sibling = split(below, isLast);
            if (!(below instanceof Branch branch && branch.children().equals(before))) {
                pages.write(page, below);
            }
            children.set(i, child(page, below));
            if (sibling != null) {
                children.add(++i, child(pages.add(sibling), sibling));
            }
        }
        return goesOn;
    }

    /** Removes the leaves before a time's version, lets the editor shorten the next, and says if anything changed. */
    boolean dropBefore(long timeMicros, Predicate<List<Version>> shortens) {
        boolean isChanged = dropBefore(root, UpTo.time(timeMicros), shortens);
        while (root instanceof Branch branch && branch.children().size() == 1) {
            long page = branch.children().get(0).page();
            root = pages.read(page);
            pages.remove(page);
        }
        return isChanged;
    }

    private boolean dropBefore(Node node, UpTo time, Predicate<List<Version>> shortens) {
        if (node instanceof Leaf leaf) {
            return shortens.test(leaf.versions());
        }
        Branch branch = (Branch) node;

        List<Child> older = branch.children().subList(0, childIndex(branch, time));
        boolean isChanged = !older.isEmpty();
        older.forEach(child -> remove(child.page(), branch.height() - 1));
        older.clear();
        long page = branch.children().get(0).page();
        Node below = pages.read(page);
        if (dropBefore(below, time, shortens)) {
            pages.write(page, below);
            branch.children().set(0, child(page, below));
            return true;
        }
        return isChanged;
    }

    void clear() {
        if (root instanceof Branch branch) {
            branch.children().forEach(child -> remove(child.page(), branch.height() - 1));
        }
        root = new Leaf(new ArrayList<>());
    }

    /** Every version, which reads every page. */
    List<Version> all() {
        List<Version> all = new ArrayList<>();
        visitBack(Times.END, all::add);
        Collections.reverse(all);
        return all;
    }

    private void remove(long page, int height) {
        if (height > 0) {
            ((Branch) pages.read(page)).children().forEach(child -> remove(child.page(), height - 1));
        }
        pages.remove(page);
    }

    /** Splits an overfull node, or returns null. Versions mostly come in order, so the newest page is left full. */
    private static @Nullable Node split(Node node, boolean isNewest) {
        if (node instanceof Branch branch) {
            int size = branch.children().size();
            return size <= BRANCH_CHILDREN
                    ? null
                    : new Branch(branch.height(), cut(branch.children(), isNewest ? size - 1 : size / 2));
        }
        List<Version> versions = ((Leaf) node).versions();
        int size = versions.size();
        return size <= LEAF_VERSIONS ? null : new Leaf(cut(versions, isNewest ? size - 1 : size / 2));
    }

    private static <T> List<T> cut(List<T> items, int from) {
        List<T> tail = items.subList(from, items.size());
        List<T> moved = new ArrayList<>(tail);
        tail.clear();
        return moved;
    }

    private static Child child(long page, Node node) {
        if (node instanceof Branch branch) {
            Child first = branch.children().get(0);
            return new Child(page, first.timeMicros(), first.provenance(), first.isDelete());
        }
        Version first = ((Leaf) node).versions().get(0);
        return new Child(page, first.timeMicros(), first.provenance(), first.isDelete());
    }

    private static int childIndex(Branch branch, UpTo upTo) {
        int index = branch.children().size() - 1;
        for (; index > 0; index--) {
            Child child = branch.children().get(index);
            if (upTo.holds(child.timeMicros(), child.provenance(), child.isDelete())) {
                break;
            }
        }
        return index;
    }
}
