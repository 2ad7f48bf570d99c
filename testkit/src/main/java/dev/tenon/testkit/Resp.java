package dev.tenon.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** Just enough of Redis's protocol to look at a server with none of the code under test. */
final class Resp {
    private Resp() {}

    /** The reply's values in order, with arrays flattened and nil left out. An error reply throws. */
    static List<String> call(int port, String... command) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoTimeout((int) Await.LIMIT.toMillis());
            StringBuilder request = new StringBuilder("*" + command.length + "\r\n");
            for (String word : command) {
                request.append("$" + word.getBytes(UTF_8).length + "\r\n" + word + "\r\n");
            }
            socket.getOutputStream().write(request.toString().getBytes(UTF_8));
            List<String> values = new ArrayList<>();
            read(new BufferedInputStream(socket.getInputStream()), values);
            return values;
        }
    }

    private static void read(InputStream in, List<String> values) throws IOException {
        int kind = in.read();
        String line = line(in);
        switch (kind) {
            case '+', ':' -> values.add(line);
            case '$' -> {
                int length = Integer.parseInt(line);
                if (length >= 0) {
                    values.add(new String(in.readNBytes(length), UTF_8));
                    line(in);
                }
            }
            case '*' -> {
                for (int left = Integer.parseInt(line); left > 0; left--) {
                    read(in, values);
                }
            }
            default -> throw new IOException(line);
        }
    }

    private static String line(InputStream in) throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (int next = in.read(); next != '\r'; next = in.read()) {
            if (next < 0) {
                throw new EOFException("Redis closed the connection");
            }
            line.write(next);
        }
        in.skipNBytes(1);
        return line.toString(UTF_8);
    }
}
