package dev.tenon.image;

import io.quarkus.builder.item.SimpleBuildItem;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jboss.jandex.ClassInfo;
import org.jboss.jandex.DotName;
import org.jboss.jandex.IndexView;

/**
 * An index of the libraries that have no Quarkus extension, so that a rule can name a kind of class and not list them.
 * A rule that matches nothing fails the build, since a new version of a library has then renamed something.
 */
public final class Libraries extends SimpleBuildItem {
    private final IndexView index;

    Libraries(IndexView index) {
        this.index = index;
    }

    /** These types, and all that extend or implement one of them. */
    List<String> subtypesOf(String... types) {
        return Stream.of(types)
                .flatMap(type -> found(
                        type,
                        Stream.of(
                                        Stream.ofNullable(index.getClassByName(type)),
                                        index.getAllKnownSubclasses(type).stream(),
                                        index.getAllKnownImplementations(DotName.createSimple(type)).stream())
                                .flatMap(classes -> classes)))
                .toList();
    }

    /** The classes whose whole name matches one of these regular expressions. */
    List<String> matching(String... patterns) {
        Collection<ClassInfo> all = index.getKnownClasses();
        return Stream.of(patterns)
                .flatMap(pattern -> found(
                        pattern,
                        all.stream().filter(type -> type.name().toString().matches(pattern))))
                .toList();
    }

    List<String> withMethodAnnotated(String annotation) {
        return found(
                        annotation,
                        index.getAnnotations(annotation).stream()
                                .map(use -> use.target().asMethod().declaringClass()))
                .toList();
    }

    private static Stream<String> found(String rule, Stream<ClassInfo> classes) {
        List<String> names =
                classes.map(type -> type.name().toString()).sorted().toList();
        if (names.isEmpty()) {
            throw new IllegalStateException(
                    "no class of the libraries matches " + rule + ": correct the rule in native/");
        }
        return names.stream();
    }
}
