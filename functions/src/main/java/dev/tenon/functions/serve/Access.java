package dev.tenon.functions.serve;

import dev.tenon.tools.auth.BearerToken;
import dev.tenon.tools.auth.Denial;
import dev.tenon.tools.auth.OidcAuthenticator;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Terminal;
import io.vertx.core.http.HttpMethod;
import java.net.InetAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides who may post events, and who may read the status, {@code why} and the metrics, which show rows.
 *
 * @param token allows everything
 * @param readToken allows everything but posting
 * @param isInCluster whether strangers may reach the server even without a token being set; reading is then denied
 *     until one is
 * @param senders who else may post, with an OIDC token
 */
record Access(
        Optional<BearerToken> token,
        Optional<BearerToken> readToken,
        boolean isInCluster,
        boolean takesPosts,
        Optional<OidcAuthenticator.Rule> senders) {
    static Access of(
            Terminal terminal,
            InetAddress address,
            boolean noAuth,
            boolean noEvents,
            Optional<OidcAuthenticator.Rule> senders) {
        Optional<BearerToken> token = tokenIn("TENON_TOKEN", terminal);
        boolean isInCluster = noEvents || senders.isPresent() || terminal.isKnativeService();
        if (!address.isLoopbackAddress() && token.isEmpty() && !isInCluster && !noAuth) {
            throw Failure.wrongCall(
                    "with --host %s, anyone who can reach this machine could send events and read rows\n  set TENON_TOKEN to a secret that they must send, or leave out --host, or accept that with --no-auth"
                            .formatted(address.getHostAddress()));
        }
        return new Access(token, tokenIn("TENON_READ_TOKEN", terminal), isInCluster, !noEvents, senders);
    }

    private static Optional<BearerToken> tokenIn(String variable, Terminal terminal) {
        return terminal.variable(variable).filter(secret -> !secret.isBlank()).map(BearerToken::new);
    }

    /** Whether it is for {@link OidcAuthenticator} to decide, in place of {@link #deny}. */
    boolean needsOidcToken(HttpMethod method, @Nullable String authorization) {
        return senders.isPresent() && takesPosts && !isRead(method) && !hasToken(authorization);
    }

    private boolean hasToken(@Nullable String authorization) {
        return token.isPresent() && token.get().isIn(authorization);
    }

    private static boolean isRead(HttpMethod method) {
        return method.equals(HttpMethod.GET) || method.equals(HttpMethod.HEAD);
    }

    Optional<Denial> deny(HttpMethod method, String path, @Nullable String authorization) {
        if (StatusRoutes.isHealth(path)) {
            return Optional.empty();
        }
        boolean hasToken = hasToken(authorization);
        if (!isRead(method)) {
            if (!takesPosts) {
                return Optional.of(
                        new Denial(403, "this process takes no events over HTTP: post them to the join function"));
            }
            return token.isEmpty() || hasToken ? Optional.empty() : needs("TENON_TOKEN");
        }
        if (token.isEmpty() && readToken.isEmpty()) {
            return isInCluster
                    ? Optional.of(
                            new Denial(
                                    403,
                                    "this is closed, since it shows rows: set TENON_READ_TOKEN on the server, and send it as Authorization: Bearer TOKEN"))
                    : Optional.empty();
        }
        // The page's files hold no data, and a browser needs them before it can ask for the token.
        boolean mayRead = hasToken
                || (readToken.isPresent() && readToken.get().isIn(authorization))
                || StatusPage.serves(method, path);
        return mayRead ? Optional.empty() : needs(readToken.isPresent() ? "TENON_READ_TOKEN" : "TENON_TOKEN");
    }

    private static Optional<Denial> needs(String variable) {
        return Optional.of(new Denial(
                401, "a token is needed: send the server's " + variable + " as Authorization: Bearer TOKEN"));
    }
}
