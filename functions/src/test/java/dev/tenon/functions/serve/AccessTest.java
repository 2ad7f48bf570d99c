package dev.tenon.functions.serve;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.tools.auth.BearerToken;
import dev.tenon.tools.auth.Denial;
import io.vertx.core.http.HttpMethod;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AccessTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # tokens | in a cluster | takes posts | sent | post | status | page
            none     | false | true  |      | 200 | 200 | 200
            none     | true  | true  |      | 200 | 403 | 403
            none     | true  | false |      | 403 | 403 | 403
            read     | true  | true  |      | 200 | 401 | 200
            read     | true  | false | read | 403 | 200 | 200
            all      | false | true  |      | 401 | 401 | 200
            all      | true  | true  | all  | 200 | 200 | 200
            all read | false | true  | read | 401 | 200 | 200
            all read | false | true  | all  | 200 | 200 | 200
            all read | false | true  | al   | 401 | 401 | 200
            """)
    void eachTokenOpensItsOwn(
            String tokens, boolean isInCluster, boolean takesPosts, String sent, int post, int status, int page) {
        Access access =
                new Access(token(tokens, "all"), token(tokens, "read"), isInCluster, takesPosts, Optional.empty());
        assertThat(answer(access, HttpMethod.POST, "/", sent)).isEqualTo(post);
        assertThat(answer(access, HttpMethod.GET, "/pipelines/shop/why", sent)).isEqualTo(status);
        assertThat(answer(access, HttpMethod.GET, "/q/metrics", sent)).isEqualTo(status);
        assertThat(answer(access, HttpMethod.GET, "/ui", sent)).isEqualTo(page);
        assertThat(answer(access, HttpMethod.GET, "/q/health/ready", null)).isEqualTo(200);
    }

    private static Optional<BearerToken> token(String tokens, String secret) {
        return tokens.contains(secret) ? Optional.of(new BearerToken(secret)) : Optional.empty();
    }

    private static int answer(Access access, HttpMethod method, String path, String token) {
        return access.deny(method, path, token == null ? null : "Bearer " + token)
                .map(Denial::status)
                .orElse(200);
    }
}
