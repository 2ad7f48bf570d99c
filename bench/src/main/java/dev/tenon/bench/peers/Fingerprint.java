package dev.tenon.bench.peers;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A digest of a row's names and values, whatever the order of the fields and the spelling of numbers and times. */
record Fingerprint(long bits) {
    static final Fingerprint EMPTY = new Fingerprint(0);

    private static final JsonFactory JSON = new JsonFactory();
    private static final long ODD = 0x9E3779B97F4A7C15L;

    /** Empty for a sentinel's result. */
    static Optional<Fingerprint> of(byte[] json) throws IOException {
        Fingerprint row = EMPTY;
        try (JsonParser parser = JSON.createParser(json)) {
            parser.nextToken();
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                JsonToken token = parser.nextToken();
                if (token.isNumeric()) {
                    row = row.with(name, parser.getDecimalValue());
                } else if (token == JsonToken.VALUE_NULL) {
                    row = row.with(name, (String) null);
                } else if (name.equals("ts")) {
                    row = row.with(name, Instant.parse(parser.getText()));
                } else if (parser.getText().startsWith(Topic.SENTINEL)) {
                    return Optional.empty();
                } else {
                    row = row.with(name, parser.getText());
                }
            }
        }
        return Optional.of(row);
    }

    Fingerprint with(String name, @Nullable String text) {
        long digest = text == null ? 0 : 1;
        for (int i = 0; text != null && i < text.length(); i++) {
            digest = mix(digest + text.charAt(i));
        }
        return field(name, digest);
    }

    Fingerprint with(String name, long number) {
        return with(name, BigDecimal.valueOf(number));
    }

    Fingerprint with(String name, BigDecimal number) {
        return field(name, Double.doubleToLongBits(number.doubleValue()));
    }

    Fingerprint with(String name, Instant time) {
        return field(name, mix(time.getEpochSecond()) + time.getNano());
    }

    private Fingerprint field(String name, long value) {
        return new Fingerprint(bits + mix(mix(value) + name.hashCode()));
    }

    private static long mix(long value) {
        long spread = (value ^ value >>> 32) * ODD;
        return (spread ^ spread >>> 29) * ODD;
    }
}
