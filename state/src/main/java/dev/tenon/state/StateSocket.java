package dev.tenon.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;

/** A Unix socket connection in a state's folder, which carries {@link StoreCalls} to the process that has the file. */
final class StateSocket implements Closeable {
    /** The lowest limit that any system puts on a socket's path, less a margin. */
    private static final int MAX_PATH_BYTES = 100;

    /** Limits each read or write, since the JDK keeps a buffer of that size for each thread. */
    private static final int PIECE_BYTES = 256 << 10;

    private static final long REPLY_SECONDS = 30;
    private static final int ANSWER = 0;
    private static final int REFUSAL = 1;

    private interface AddressUse<T> {
        T apply(UnixDomainSocketAddress address) throws IOException;
    }

    private record Frame(int kind, byte[] body) {}

    private final SocketChannel channel;

    StateSocket(SocketChannel channel) {
        this.channel = channel;
    }

    /** Binds the socket, replacing one that was left behind. Only the process that has the file may call it. */
    static ServerSocketChannel listen(Path socket) throws IOException {
        Files.deleteIfExists(socket);
        ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            withAddress(socket, server::bind);
            if (socket.getFileSystem().supportedFileAttributeViews().contains("posix")) {
                Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-------"));
            }
            return server;
        } catch (IOException failure) {
            server.close();
            throw failure;
        }
    }

    static StateSocket connect(Path socket) throws IOException {
        return new StateSocket(withAddress(socket, SocketChannel::open));
    }

    /** Uses a socket's address, through a temporary symbolic link if its path is too long. */
    private static <T> T withAddress(Path socket, AddressUse<T> use) throws IOException {
        if (socket.toString().getBytes(UTF_8).length <= MAX_PATH_BYTES) {
            return use.apply(UnixDomainSocketAddress.of(socket));
        }
        Path link = Files.createTempDirectory("tenon").resolve("s");
        try {
            Files.createSymbolicLink(link, socket.toAbsolutePath().getParent());
            return use.apply(UnixDomainSocketAddress.of(link.resolve(socket.getFileName())));
        } finally {
            Files.deleteIfExists(link);
            Files.delete(link.getParent());
        }
    }

    /** Sends a request and waits for its reply, or throws the other side's {@link Refusal}. */
    @SuppressWarnings("FutureReturnValueIgnored") // The deadline only closes the channel.
    byte[] call(byte[] request) throws IOException {
        CompletableFuture<Boolean> inTime = new CompletableFuture<>();
        inTime.completeOnTimeout(false, REPLY_SECONDS, TimeUnit.SECONDS).thenAccept(answered -> {
            if (!answered) {
                close();
            }
        });
        try {
            write(StoreCalls.VERSION, request);
            Frame reply = read();
            if (reply.kind() == REFUSAL) {
                ByteReader in = new ByteReader(reply.body());
                throw new Refusal(Refusal.Reason.valueOf(in.text()), in.text());
            }
            return reply.body();
        } catch (IOException failure) {
            throw inTime.isDone() ? new SocketTimeoutException("no answer in " + REPLY_SECONDS + " seconds") : failure;
        } finally {
            inTime.complete(true);
        }
    }

    /** Answers requests until the connection ends. */
    void serve(UnaryOperator<byte[]> answerer) {
        try (channel) {
            while (true) {
                Frame request = read();
                try {
                    if (request.kind() != StoreCalls.VERSION) {
                        throw Refusal.stopped(
                                "the pipeline runs in another version of Tenon: use that version's command, or restart it");
                    }
                    write(ANSWER, answerer.apply(request.body()));
                } catch (Refusal refusal) {
                    ByteWriter out = new ByteWriter(256);
                    out.text(refusal.reason().name()).text(String.valueOf(refusal.getMessage()));
                    write(REFUSAL, out.toArray());
                }
            }
        } catch (IOException ended) {
            // The command has either finished, or will see that its call failed.
        }
    }

    /** Lets the request that is being answered finish, and takes no more. */
    void endAfterThisRequest() {
        try {
            channel.shutdownInput();
        } catch (IOException alreadyEnded) {
            close();
        }
    }

    private void write(int kind, byte[] body) throws IOException {
        ByteBuffer start = ByteBuffer.allocate(1 + Integer.BYTES);
        writeFully(start.put((byte) kind).putInt(body.length).array());
        writeFully(body);
    }

    private Frame read() throws IOException {
        ByteBuffer start = ByteBuffer.wrap(readFully(1 + Integer.BYTES));
        return new Frame(start.get(), readFully(start.getInt()));
    }

    private void writeFully(byte[] bytes) throws IOException {
        for (int done = 0; done < bytes.length; ) {
            done += channel.write(ByteBuffer.wrap(bytes, done, Math.min(PIECE_BYTES, bytes.length - done)));
        }
    }

    private byte[] readFully(int length) throws IOException {
        byte[] bytes = new byte[length];
        for (int done = 0; done < length; ) {
            int count = channel.read(ByteBuffer.wrap(bytes, done, Math.min(PIECE_BYTES, length - done)));
            if (count < 0) {
                throw new EOFException("the connection was closed");
            }
            done += count;
        }
        return bytes;
    }

    @Override
    public void close() {
        close(channel);
    }

    static void close(Channel channel) {
        try {
            channel.close();
        } catch (IOException failure) {
            // Nothing is buffered, so nothing is lost.
        }
    }
}
