package dev.tenon.tools.auth;

import dev.tenon.tools.cli.Failure;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that restrict a server in a cluster to certain service accounts. */
@RegisterForReflection
public final class OidcOptions {
    @Option(
            names = "--oidc-audience",
            paramLabel = "AUDIENCE",
            description = "Takes only events that come with a token of the Kubernetes cluster for this audience.")
    @Nullable
    String audience;

    @Option(
            names = "--oidc-subject",
            paramLabel = "SUBJECT",
            description = "Whose token it may be, as system:serviceaccount:NAMESPACE:NAME. It can be repeated.")
    List<String> subjects = new ArrayList<>();

    /** Returns the rule that the options give, or empty if neither is given. */
    public Optional<OidcAuthenticator.Rule> rule() {
        if (audience == null && subjects.isEmpty()) {
            return Optional.empty();
        } else if (audience == null || audience.isBlank() || subjects.isEmpty()) {
            throw Failure.wrongCall(
                    "--oidc-audience and --oidc-subject go together, since any pod can get a token for any audience: give both");
        }
        for (String subject : subjects) {
            if (!subject.matches("system:serviceaccount:[^:\\s]+:[^:\\s]+")) {
                throw Failure.wrongCall("--oidc-subject " + subject
                        + " is not a service account: write system:serviceaccount:NAMESPACE:NAME");
            }
        }
        return Optional.of(new OidcAuthenticator.Rule(audience, Set.copyOf(subjects)));
    }
}
