package dev.tenon.blackbox.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Json;
import dev.tenon.blackbox.Running;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Scratch;
import java.io.File;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Headless Chromium, driven through ChromeDriver. It can reach no host but this one. */
final class Browser implements AutoCloseable {
    private static final String ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
    private static final String ENTER = "\uE007";

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final int port = Scratch.port();
    private final Running driver;
    private final String session;

    Browser() {
        driver = Command.of(onPath("chromedriver"), "--port=" + port).start();
        Await.until("ChromeDriver listens", () -> driver.out().contains("started successfully"));
        ObjectNode request = Json.object();
        ObjectNode wanted = request.putObject("capabilities").putObject("alwaysMatch");
        wanted.putObject("goog:loggingPrefs").put("browser", "ALL");
        var arguments = wanted.putObject("goog:chromeOptions")
                .put("binary", onPath("chromium").toString())
                .putArray("args");
        List.of(
                        "--headless",
                        "--hide-scrollbars",
                        "--disable-gpu",
                        "--disable-quic",
                        "--disable-dev-shm-usage",
                        "--no-first-run",
                        "--no-proxy-server",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--user-data-dir=" + Scratch.folder("chromium"))
                .forEach(arguments::add);
        if (System.getProperty("user.name").equals("root")) {
            // Chromium does not start as root otherwise.
            arguments.add("--no-sandbox");
        }
        session = "/session/"
                + call("POST", "/session", request).required("sessionId").asText();
    }

    void open(String url) {
        post("/url", Json.object().put("url", url));
    }

    /** The value of a JavaScript expression. */
    JsonNode evaluate(String expression) {
        ObjectNode request = Json.object().put("script", "return " + expression);
        request.putArray("args");
        return post("/execute/sync", request);
    }

    /** The text of each element that a selector finds and that can be seen. */
    List<String> texts(String selector) {
        List<String> texts = new ArrayList<>();
        evaluate(
                        "[...document.querySelectorAll('%s')].filter(e => e.checkVisibility()).map(e => e.innerText ?? e.textContent)"
                                .formatted(selector))
                .forEach(text -> texts.add(text.asText()));
        return texts;
    }

    void awaitText(String selector, String words) {
        Await.until(
                selector + " shows " + words, () -> texts(selector).stream().anyMatch(text -> text.contains(words)));
    }

    /** Types into a field, and presses Enter. */
    void enter(String selector, String text) {
        post(find(selector) + "/clear", Json.object());
        post(find(selector) + "/value", Json.object().put("text", text + ENTER));
    }

    void click(String selector) {
        post(find(selector) + "/click", Json.object());
    }

    /** What has come to the console since the last call. */
    List<String> complaints() {
        return post("/se/log", Json.object().put("type", "browser")).findValuesAsText("message");
    }

    void resize(int width, int height) {
        ObjectNode request = Json.object().put("cmd", "Emulation.setDeviceMetricsOverride");
        request.putObject("params")
                .put("width", width)
                .put("height", height)
                .put("deviceScaleFactor", 1)
                .put("mobile", false);
        post("/goog/cdp/execute", request);
    }

    /** The page down to the end of an element, as a PNG. */
    byte[] screenshot(int width, String last) {
        resize(width, 100);
        resize(
                width,
                evaluate("scrollY + 12 + document.querySelector('%s').getBoundingClientRect().bottom".formatted(last))
                        .asInt());
        evaluate("scrollTo(0, 0)");
        return Base64.getDecoder()
                .decode(call("GET", session + "/screenshot", null).asText());
    }

    @Override
    public void close() {
        try (driver) {
            call("DELETE", session, null);
        }
    }

    private String find(String selector) {
        return "/element/"
                + post("/element", Json.object().put("using", "css selector").put("value", selector))
                        .required(ELEMENT)
                        .asText();
    }

    private JsonNode post(String path, JsonNode body) {
        return call("POST", session + path, body);
    }

    private JsonNode call(String method, String path, @Nullable JsonNode body) {
        HttpResponse<String> reply = http.sendAsync(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                                .timeout(Await.LIMIT)
                                .method(
                                        method,
                                        body == null
                                                ? BodyPublishers.noBody()
                                                : BodyPublishers.ofString(body.toString()))
                                .build(),
                        BodyHandlers.ofString())
                .join();
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        return Json.parse(reply.body()).required("value");
    }

    private static Path onPath(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new AssertionError(
                        program + " is not on PATH; on Debian: sudo apt-get install chromium chromium-driver"));
    }
}
