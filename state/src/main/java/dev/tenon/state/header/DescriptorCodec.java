package dev.tenon.state.header;

import dev.tenon.core.plan.Property;
import dev.tenon.core.plan.TimeBound;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The stored form of a {@link StateDescriptor}. */
public final class DescriptorCodec {
    /** Marks the current format. The first format began with its number of properties, which was never zero. */
    private static final int STRUCTURED = 0;

    private static final Pattern OLD_BOUND =
            Pattern.compile("an interval of (-?\\d+) to (-?\\d+) microseconds from the time of input (\\d+)");

    private DescriptorCodec() {}

    public static byte[] encode(StateDescriptor descriptor) {
        ByteWriter out = new ByteWriter(1024).unsigned(STRUCTURED);
        out.each(descriptor.parts().entrySet(), entry -> {
            DescriptorPart part = entry.getValue();
            out.text(entry.getKey()).text(part.title()).each(part.inputs(), out::text);
            out.each(part.properties().entrySet(), property -> write(out.text(property.getKey()), property.getValue()));
        });
        out.each(
                descriptor.layouts().entrySet(),
                layout -> out.text(layout.getKey()).each(layout.getValue(), out::text));
        return out.toArray();
    }

    public static StateDescriptor decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        int sentences = in.count();
        Map<String, DescriptorPart> parts = sentences == STRUCTURED
                ? readMap(
                        in,
                        in.count(),
                        () -> new DescriptorPart(in.text(), in.each(in::text), readMap(in, in.count(), () -> read(in))))
                : StateDescriptor.flat(readMap(in, sentences, () -> readSentence(in)))
                        .parts();
        return new StateDescriptor(parts, readMap(in, in.count(), () -> in.each(in::text)));
    }

    private static void write(ByteWriter out, Property property) {
        Property.Bound bound = property.bound();
        if (bound == null) {
            out.flag(false).text(property.signature()).text(property.text());
        } else {
            out.flag(true)
                    .signed(bound.range().lowMicros())
                    .signed(bound.range().highMicros())
                    .unsigned(bound.anchor());
        }
    }

    private static Property read(ByteReader in) {
        return in.flag()
                ? Property.of(new Property.Bound(new TimeBound(in.signed(), in.signed()), in.count()))
                : new Property(in.text(), in.text(), null);
    }

    /** Reads a property of the first format, which had no parts and stored a bound as a sentence. */
    private static Property readSentence(ByteReader in) {
        Property property = new Property(in.text(), in.text(), null);
        Matcher bound = OLD_BOUND.matcher(property.signature());
        return bound.matches()
                ? Property.of(new Property.Bound(
                        new TimeBound(Long.parseLong(bound.group(1)), Long.parseLong(bound.group(2))),
                        Integer.parseInt(bound.group(3)) - 1))
                : property;
    }

    private static <T> Map<String, T> readMap(ByteReader in, int size, Supplier<T> value) {
        Map<String, T> map = new LinkedHashMap<>();
        for (int i = 0; i < size; i++) {
            map.put(in.text(), value.get());
        }
        return map;
    }
}
