package io.weft.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.weft.protocol.Caller;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a browser or a monitor is given, and what it is not. */
class PagesTest extends ServedApi {
  @Test
  void thePagesNeedNoTokenAndAllowNothingFromElsewhere() {
    authorization = "";

    assertThat(
            send("GET", "/apps/app-1", "")
                .headers()
                .firstValue("Content-Security-Policy")
                .orElseThrow())
        .contains("default-src 'none'", "frame-ancestors 'none'")
        .doesNotContain("unsafe", "*");
    assertThat(
            List.of(
                "main.js",
                "lib/preact.js",
                "lib/hooks.js",
                "lib/htm.js",
                "lib/uplot.js",
                "lib/uplot.css"))
        .allMatch(file -> send("GET", "/ui/" + file, "").statusCode() == 200);
    assertThat(List.of("/ui/..%2FPages.class", "/ui/absent.js", "/ui/openapi.yaml"))
        .allMatch(path -> send("GET", path, "").statusCode() > 400);
  }

  @ParameterizedTest
  @CsvSource({
    "localhost:1, 200",
    "127.0.0.1, 200",
    "WEFT.example, 200",
    "other.example, 403",
    "localhost.other.example, 403"
  })
  void itAnswersOnlyToItsOwnNames(String host, String status) throws IOException {
    try (Socket socket = request("/", host)) {
      assertThat(lines(socket).readLine()).contains(status);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "https://weft.example, 201",
    "http://weft.example, 403",
    "http://127.0.0.1:1, 403",
    "null, 403"
  })
  void anotherSitesPageIsRefusedEvenWithAToken(String origin, int status) {
    assertThat(
            send("POST", "/api/v1/apps", BodyPublishers.ofString(SPEC), "Origin", origin)
                .statusCode())
        .isEqualTo(status);
  }

  @Test
  void aLinkSignsInOnce() {
    String code =
        URI.create(json(send("POST", "/api/v1/links", "")).getString("url"))
            .getFragment()
            .substring("code=".length());
    authorization = "";

    authorization =
        "Bearer " + json(send("POST", "/internal/v1/links/redeem", code)).getString("token");

    assertThat(json(send("GET", "/api/v1/ping", "")).getString("user")).isEqualTo("owner");
    assertThat(send("POST", "/internal/v1/links/redeem", code).statusCode()).isEqualTo(401);
  }

  @Test
  void aViewIsSentWholeAndThenOnlyItsChanges() throws IOException {
    send("POST", "/api/v1/apps", "name: first\n" + SPEC);
    try (Socket socket = request("/internal/v1/views/apps", "localhost")) {
      BufferedReader stream = lines(socket);
      assertThat(nextWith(stream, "steps")).contains("first", "PENDING");

      send("POST", "/api/v1/apps/first/kill", "");

      assertThat(nextWith(stream, "KILLED")).doesNotContain("first");
    }
  }

  @Test
  void anAppsDetailsAreForItsOwner() throws IOException {
    send("POST", "/api/v1/apps", SPEC);
    assertThat(view("app?id=app-1")).contains("\"groups\":[{");

    become("other", Caller.Role.USER);

    assertThat(view("app?id=app-1")).contains("\"details\":null").doesNotContain("hush");
  }

  @Test
  void eventsSayWhoDidWhatAndARepeatAddsNone() {
    send("POST", "/api/v1/apps", SPEC);
    become("root", Caller.Role.ADMIN);
    send("POST", "/api/v1/apps/app-1/kill", "");
    send("POST", "/api/v1/apps/app-1/kill", "");

    assertThat(events("")).containsExactly("killed root", "submitted owner", "active null");
    assertThat(events("?app=app-1")).containsExactly("killed root", "submitted owner");
    assertThat(events("?before=3&limit=1")).containsExactly("submitted owner");
  }

  @Test
  void metricsCountTheApps() {
    send("POST", "/api/v1/apps", SPEC);

    assertThat(send("GET", "/metrics", "").body())
        .contains(
            "weft_apps{state=\"pending\"} 1.0",
            "weft_apps_submitted_total 1.0",
            "weft_queue_apps{queue=\"root.of-\"} 1.0",
            "jvm_memory_used_bytes");
  }

  private List<String> events(String query) {
    return new JsonArray(send("GET", "/api/v1/events" + query, "").body())
        .stream()
            .map(JsonObject.class::cast)
            .map(event -> event.getString("kind") + " " + event.getString("user"))
            .toList();
  }

  private String view(String name) throws IOException {
    try (Socket socket = request("/internal/v1/views/" + name, "localhost")) {
      return nextWith(lines(socket), "steps");
    }
  }

  /** The JDK's client would not send another name for the host. */
  private Socket request(String path, String host) throws IOException {
    URI url = URI.create(api.url());
    Socket socket = new Socket(url.getHost(), url.getPort());
    socket.setSoTimeout(30_000);
    socket
        .getOutputStream()
        .write(
            "GET %s HTTP/1.1\r\nHost: %s\r\nAuthorization: %s\r\n\r\n"
                .formatted(path, host, authorization)
                .getBytes(UTF_8));
    return socket;
  }

  private static BufferedReader lines(Socket socket) throws IOException {
    return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
  }

  /** Lines come at least once a second, so the limit bounds the wait. */
  private static String nextWith(BufferedReader stream, String text) {
    return stream.lines().limit(300).filter(line -> line.contains(text)).findFirst().orElseThrow();
  }
}
