package dev.tenon.functions.serve;

import static java.util.Objects.requireNonNull;

import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Set;

/** The page at {@code /ui}. Its files hold no data, so they need no token; the page asks for one to read the status. */
@Singleton
final class StatusPage {
    private static final String PATH = "/ui";
    private static final String MAIN = "page.html";
    private static final Set<String> PARTS =
            Set.of("page.css", "page.js", "server.js", "dom.js", "figures.js", "panels.js", "plan.js", "charts.js");
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript");

    /** The content security policy. Even if a row's text were taken for markup, nothing would be run or fetched. */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
            + "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    static boolean serves(HttpMethod method, String path) {
        return method.equals(HttpMethod.GET)
                && (path.equals(PATH)
                        || (path.startsWith(PATH + "/") && (partOf(path).isEmpty() || PARTS.contains(partOf(path)))));
    }

    void register(@Observes Router router) {
        router.get(PATH + "*").order(StatusRoutes.BEFORE_QUARKUS).blockingHandler(StatusPage::send, false);
    }

    private static String partOf(String path) {
        return path.substring(PATH.length() + 1);
    }

    private static void send(RoutingContext request) {
        String path = request.normalizedPath();
        String file = path.equals(PATH) ? MAIN : partOf(path);
        if (file.isEmpty()) {
            // The page's links are relative, so that it works under a proxy's prefix.
            request.response()
                    .setStatusCode(308)
                    .putHeader(HttpHeaders.LOCATION, ".." + PATH)
                    .end();
            return;
        }
        try (InputStream in = requireNonNull(StatusPage.class.getResourceAsStream("ui/" + file))) {
            request.response()
                    .putHeader("Content-Security-Policy", POLICY)
                    .putHeader(HttpHeaders.CACHE_CONTROL, "no-cache");
            Replies.send(
                    request,
                    200,
                    TYPES.get(file.substring(file.indexOf('.') + 1)) + "; charset=utf-8",
                    in.readAllBytes());
        } catch (IOException failure) {
            request.fail(failure);
        }
    }
}
