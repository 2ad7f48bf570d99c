package dev.tenon.tools.auth;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.state.Clock;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.HttpFailures;
import dev.tenon.tools.wiring.Platform;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Lets in the service accounts that may post events, by the OIDC tokens that Knative sends for them. */
public final class OidcAuthenticator {
    /** Allows for the difference between the API server's clock and the pod's. */
    private static final long LEEWAY_SECONDS = 60;

    private static final long LOG_PAUSE_MICROS = TimeUnit.SECONDS.toMicros(10);

    /** What a token must claim: this audience, and one of these subjects. */
    public record Rule(String audience, Set<String> subjects) {}

    private final Rule rule;
    private final Terminal terminal;
    private final Clock clock;
    private final ObjectMapper json = new ObjectMapper();
    private final ApiServer apiServer;
    private final ClusterKeys keys;
    private long nextLogMicros;

    public OidcAuthenticator(Rule rule, Terminal terminal, Platform platform) {
        this.rule = rule;
        this.terminal = terminal;
        clock = platform.clock();
        apiServer = new ApiServer(terminal, platform, json);
        keys = new ClusterKeys(apiServer::keys, clock);
    }

    /** Returns empty for a good token, a final 401 for a bad one, and 503 for one that cannot be checked now. */
    public CompletableFuture<Optional<Denial>> check(@Nullable String authorization) {
        return verify(authorization).thenApply(denial -> {
            denial.ifPresent(this::log);
            return denial;
        });
    }

    private CompletableFuture<Optional<Denial>> verify(@Nullable String authorization) {
        Optional<String> bearer = BearerToken.bearerIn(authorization);
        Optional<Jwt> parsed = bearer.flatMap(text -> Jwt.parse(text, json));
        if (parsed.isEmpty()) {
            return CompletableFuture.completedFuture(
                    bearer.isEmpty()
                            ? refused(
                                    "it has no OIDC token; Knative sends one when its feature authentication-oidc is enabled")
                            : refused("its token is not a JWT that is signed with RS256 or ECDSA"));
        }
        Jwt token = parsed.get();
        Optional<Denial> wrongClaim = checkClaims(token);
        if (wrongClaim.isPresent()) {
            return CompletableFuture.completedFuture(wrongClaim);
        }
        KeySet known = keys.known();
        if (known != null && checkOrigin(token, known).isEmpty()) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        // Fetch the keys before refusing, because the signing key may be new and a broker does not retry after a 401.
        return keys.fetch().handle((fetched, thrown) -> thrown == null ? checkOrigin(token, fetched) : noKeys(thrown));
    }

    private Optional<Denial> checkClaims(Jwt token) {
        long now = TimeUnit.MICROSECONDS.toSeconds(clock.nowMicros());
        JsonNode start = token.claim("nbf");
        String subject = token.claim("sub").asText();
        if (!token.isFor(rule.audience())) {
            return refused("its token is not for the audience " + rule.audience());
        } else if (!token.claim("exp").isNumber() || token.claim("exp").asLong() <= now - LEEWAY_SECONDS) {
            return refused("its token has expired");
        } else if (!start.isMissingNode() && (!start.isNumber() || start.asLong() > now + LEEWAY_SECONDS)) {
            return refused("its token is not valid yet");
        } else if (!rule.subjects().contains(subject)) {
            return refused("its token is that of " + BadEvent.quote(subject) + ", which is no --oidc-subject");
        }
        return Optional.empty();
    }

    private static Optional<Denial> checkOrigin(Jwt token, KeySet keys) {
        return keys.issuer().equals(token.claim("iss").textValue()) && keys.hasSigned(token)
                ? Optional.empty()
                : refused("its token was not issued and signed by this cluster");
    }

    private static Optional<Denial> refused(String reason) {
        return Optional.of(new Denial(401, "a request is refused: " + reason));
    }

    private Optional<Denial> noKeys(Throwable thrown) {
        return Optional.of(new Denial(
                503,
                "a token cannot be checked, for want of the keys of the API server at %s: %s"
                        .formatted(apiServer.address(), HttpFailures.describe(thrown))));
    }

    /** Logs a denial, since a broker shows the reply to nobody. A rate limit keeps strangers from filling the log. */
    private synchronized void log(Denial denial) {
        if (clock.nowMicros() >= nextLogMicros) {
            nextLogMicros = clock.nowMicros() + LOG_PAUSE_MICROS;
            terminal.warn(denial.reason());
        }
    }
}
