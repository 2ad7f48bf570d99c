package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.http.HttpHeaders;

/** An HTTP answer. */
public record Reply(int status, String body, HttpHeaders headers) {
    public boolean isSuccess() {
        return status / 100 == 2;
    }

    public Reply expectSuccess() {
        assertThat(status).as("status; the body was: %s", body).isBetween(200, 299);
        return this;
    }

    public Reply expectStatus(int expected) {
        assertThat(status).as("status; the body was: %s", body).isEqualTo(expected);
        return this;
    }

    public JsonNode json() {
        return Json.parse(body);
    }
}
