package dev.tenon.connectors.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.spec.Source;
import dev.tenon.core.value.Timestamps;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.connector.PollableSource;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.RecordLimits;
import dev.tenon.engine.decode.SourceDecoder;
import dev.tenon.engine.decode.TypedRecord;
import dev.tenon.state.Clock;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads lines from a TCP server, and reconnects whenever the connection ends. */
final class SocketReader implements PollableSource {
    private static final int CONNECT_MILLIS = 3000;
    private static final int READ_MILLIS = 200;
    private static final long RETRY_MICROS = 500_000;

    private final Source source;
    private final SocketFrom server;
    private final Clock clock;
    private final Consumer<String> warn;
    private final SourceDecoder decoder;
    private final int maxLineBytes;

    /** A socket has no offsets, so lines get event ids. This random event source keeps them unique across processes. */
    private final String reader = UUID.randomUUID().toString();

    private final byte[] block = new byte[1 << 16];
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private @Nullable Socket socket;
    private boolean isTooLong;
    private boolean hasWarned;
    private long lines;
    private long arrivalMicros;

    SocketReader(Source source, SocketFrom server, RecordLimits limits, Clock clock, Consumer<String> warn) {
        this.source = source;
        this.server = server;
        this.clock = clock;
        this.warn = warn;
        this.decoder = new SourceDecoder(source, limits);
        this.maxLineBytes = limits.lineBytes();
    }

    /** Connects, or throws with the cause in its message. */
    static Socket connect(SocketFrom server) throws IOException {
        InetSocketAddress address = new InetSocketAddress(server.host(), server.port());
        if (address.isUnresolved()) {
            throw new IOException("no such host");
        }
        Socket opened = new Socket();
        try {
            opened.connect(address, CONNECT_MILLIS);
            opened.setSoTimeout(READ_MILLIS);
            opened.setKeepAlive(true);
            return opened;
        } catch (IOException refused) {
            opened.close();
            throw refused;
        }
    }

    @Override
    public List<Input> take() throws IOException {
        List<Input> rows = new ArrayList<>();
        if (socket == null) {
            try {
                socket = connect(server);
            } catch (IOException refused) {
                retryLater("cannot connect to %s (%s)".formatted(server, refused.getMessage()));
                return rows;
            }
        }
        try {
            int count = socket.getInputStream().read(block);
            arrivalMicros = Math.max(arrivalMicros, clock.nowMicros());
            if (count >= 0) {
                hasWarned = false;
                split(count, rows);
            } else {
                if (line.size() > 0) {
                    endLine(rows);
                }
                retryLater(server + " has closed the connection");
            }
        } catch (SocketTimeoutException quiet) {
            return rows;
        } catch (IOException broken) {
            if (line.size() > 0) {
                lines++;
                rows.add(rejected(takeLine(), "the connection broke in the middle of this line"));
            }
            retryLater("the connection to %s broke (%s)".formatted(server, broken.getMessage()));
        }
        return rows;
    }

    private void split(int count, List<Input> rows) {
        int start = 0;
        for (int at = 0; at <= count; at++) {
            if (at == count || block[at] == '\n') {
                int kept = Math.min(at - start, maxLineBytes - line.size());
                isTooLong |= kept < at - start;
                line.write(block, start, kept);
                start = at + 1;
                if (at < count) {
                    endLine(rows);
                }
            }
        }
    }

    private void endLine(List<Input> rows) {
        lines++;
        boolean isCut = isTooLong;
        byte[] text = takeLine();
        Function<String, @Nullable String> attributes =
                name -> name.equals("timestamp") ? Timestamps.print(arrivalMicros) : null;
        if (isCut) {
            rows.add(rejected(
                    text,
                    "the line is longer than %s bytes; raise %s if that is meant"
                            .formatted(maxLineBytes, RecordLimits.LINE_BYTES)));
            return;
        }
        Charset encoding = source.schema().text().encoding();
        try {
            String value = encoding.newDecoder().decode(ByteBuffer.wrap(text)).toString();
            if (!server.isJson()) {
                Instant arrival = Instant.EPOCH.plus(arrivalMicros, ChronoUnit.MICROS);
                rows.add(decoder.decode(
                        origin(), new TypedRecord().add("value", value).add("timestamp", arrival), attributes));
            } else if (!value.isBlank()) {
                rows.add(decoder.decode(origin(), value.getBytes(UTF_8), attributes));
            }
        } catch (CharacterCodingException misfit) {
            // The line is rejected instead of stopping the reader, since a socket cannot replay the lines that follow.
            rows.add(rejected(
                    text,
                    "the line is not text in %s; if the server writes another encoding, name it on %s, as in encoding: windows-1252"
                            .formatted(encoding.name(), source.name())));
        }
    }

    private byte[] takeLine() {
        byte[] text = line.toByteArray();
        line.reset();
        isTooLong = false;
        return text.length > 0 && text[text.length - 1] == '\r' ? Arrays.copyOf(text, text.length - 1) : text;
    }

    private Input rejected(byte[] text, String reason) {
        return new Input.Unreadable(source, origin(), reason, Json.excerpt(text));
    }

    private Origin origin() {
        return new Origin.Event(reader, server + ":" + lines);
    }

    private void retryLater(String trouble) throws IOException {
        close();
        if (!hasWarned) {
            hasWarned = true;
            warn.accept("%s: %s\n  trying again until something listens there, such as: nc -lk %d"
                    .formatted(source.name(), trouble, server.port()));
        }
        clock.sleep(RETRY_MICROS);
    }

    @Override
    public void close() throws IOException {
        if (socket != null) {
            socket.close();
            socket = null;
        }
    }
}
