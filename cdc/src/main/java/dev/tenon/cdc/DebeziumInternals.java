package dev.tenon.cdc;

import java.lang.reflect.Field;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Accesses Debezium's private fields by reflection, since it has no API for its queue, its snapshot's connection, its
 * decoder or its binary log client. A Debezium version that renames one fails every database test.
 */
final class DebeziumInternals {
    private DebeziumInternals() {}

    static Object read(Object owner, String name) {
        try {
            return field(owner, name).get(owner);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    static void replace(Object owner, String name, Object value) {
        try {
            field(owner, name).set(owner, value);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Field field(Object owner, String name) {
        Field field = Stream.<Class<?>>iterate(owner.getClass(), Objects::nonNull, Class::getSuperclass)
                .flatMap(type -> Stream.of(type.getDeclaredFields()))
                .filter(each -> each.getName().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("this version of Debezium has no field " + name));
        field.setAccessible(true);
        return field;
    }
}
