package dev.tenon.state;

import java.nio.channels.ClosedChannelException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Turns a Redis failure into a message with a cause and a fix. */
final class RedisErrors {
    static final String FEW_REPLICAS = "its last commit has reached ";

    static final String UNSAFE = "unsafe: ";
    private static final String TLS = "TLS failed: ";

    private RedisErrors() {}

    static String wordsOf(Throwable failure) {
        if (failure instanceof TimeoutException) {
            return "no answer";
        }
        if (failure instanceof ClosedChannelException || "CONNECTION_CLOSED".equals(failure.getMessage())) {
            return "the connection was closed";
        }
        boolean isTls = false;
        Throwable cause = failure;
        for (; cause.getCause() != null; cause = cause.getCause()) {
            isTls |= cause instanceof SSLException;
        }
        return isTls || cause instanceof SSLException ? TLS + cause.getMessage() : String.valueOf(failure.getMessage());
    }

    static Refusal refusal(String address, String problem) {
        if (problem.contains("OOM ")) {
            return new Refusal(
                    Refusal.Reason.STATE_FULL,
                    "Redis at " + address
                            + " is out of memory; wait for the watermark to move, or raise its maxmemory");
        }
        String condition = condition(problem);
        if (condition != null) {
            return new Refusal(Refusal.Reason.STATE_UNREACHABLE, "Redis at " + address + " " + condition);
        }
        // Redis repeats the arguments of a command that it does not know, and those of AUTH are secret.
        String shown = problem.replaceAll(",? with args beginning with(?s).*", "");
        String state = problem.startsWith(FEW_REPLICAS) ? "lacks replicas" : "is out of reach";
        return new Refusal(
                Refusal.Reason.STATE_UNREACHABLE,
                "Redis at %s %s (%s); %s".formatted(address, state, shown, fix(problem)));
    }

    /** Explains a server's refusal, with the fix, or returns null. A script's error need not start with its code. */
    private static @Nullable String condition(String problem) {
        if (problem.startsWith(UNSAFE)) {
            return problem.substring(UNSAFE.length());
        } else if (problem.contains("MISCONF")) {
            return "cannot write to its disk, and so takes no commit (MISCONF); free space there, or see its log for the cause";
        } else if (problem.contains("NOREPLICAS")) {
            return "has fewer replicas than its min-replicas-to-write asks for, and so takes no commit (NOREPLICAS); check its replicas";
        } else if (problem.contains("LOADING")) {
            return "is loading its data after a start (LOADING); Tenon goes on when it has finished";
        } else if (problem.startsWith("BUSY ")) {
            return "is running a long script (BUSY); wait for it, or end it with SCRIPT KILL";
        }
        return null;
    }

    private static String fix(String problem) {
        if (problem.startsWith(FEW_REPLICAS)) {
            return "nothing is taken until they are back: check them, or lower --min-replicas, whose 0 accepts that a failover loses commits";
        } else if (Stream.of("WRONGPASS", "NOAUTH", "NOPERM", "ACL ").anyMatch(problem::contains)) {
            return problem.startsWith("sentinel ")
                    ? "give the sentinels' login in the URL: ?sentinel-user=USER&sentinel-password=PASSWORD"
                    : "check the user and password in the URL (redis://user:password@host:port), and the user's rights";
        } else if (problem.startsWith(TLS)) {
            return "check that the port speaks TLS and that its certificate names this host; give the URL ?ca=FILE for an authority of your own, and &cert=FILE&key=FILE if Redis asks for a client's certificate";
        } else if (problem.contains("READONLY")) {
            return "it is a replica: name the master in the URL, or its sentinels with redis+sentinel://";
        } else if (Stream.of("ASK ", "TRYAGAIN").anyMatch(problem::startsWith)) {
            return "the pipeline's slot is being moved: wait for that, or end a broken move with redis-cli --cluster fix";
        }
        return "check that it runs, and the URL in --redis or TENON_REDIS";
    }
}
