package io.weft.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.vertx.core.json.JsonObject;
import io.weft.protocol.Caller;
import io.weft.protocol.Codec;
import io.weft.protocol.Digests;
import io.weft.protocol.report.AuditReport;
import io.weft.rm.audit.AuditFile;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TenantsTest extends ServedApi {
  @Test
  void aTokenEndsWhenItExpiresOrIsRevokedAndOthersHold() {
    JsonObject brief = create("{user: a, expires: 1s}");
    JsonObject byId = create("{user: a}");
    JsonObject whole = create("{user: a}");
    JsonObject spared = create("{user: a}");
    JsonObject ofLeaver = create("{user: b}");
    Stream.of("token: " + byId.getString("id"), "token: " + whole.getString("token"), "user: b")
        .forEach(body -> send("POST", "/api/v1/tokens/revoke", body));
    JsonObject later = create("{user: b}");

    assertThat(Stream.of(byId, whole, ofLeaver).map(this::ping))
        .allMatch(reply -> reply.statusCode() == 401 && reply.body().contains("was revoked at"));
    assertThat(Stream.of(spared, later).map(this::ping))
        .allMatch(reply -> reply.statusCode() == 200);
    await().untilAsserted(() -> assertThat(ping(brief).body()).contains("the token expired at"));
  }

  @Test
  void aTokenOfVersion1HoldsAndALaterOneIsRefused() {
    String first =
        "eyJ0eXAiOiJKV1QiLCJhbGciOiJIUzI1NiJ9.eyJ2ZXIiOjEsImp0aSI6ImkiLCJzdWIiO"
            + "iJhbm4iLCJncm91cHMiOlsiZyJdLCJyb2xlIjoidXNlciIsImF0IjoxfQ.TK9iVWdOcLV5"
            + "Y9gHgBrdsB3lV_7_ThHSa65EBhig6r8";
    String second =
        "eyJ0eXAiOiJKV1QiLCJhbGciOiJIUzI1NiJ9.eyJ2ZXIiOjIsImp0aSI6ImkiLCJzdWIiO"
            + "iJhbm4iLCJncm91cHMiOlsiZyJdLCJyb2xlIjoidXNlciIsImF0IjoxfQ.Twcd9W9-yvf9"
            + "XpkuuaHdYM-Wot5wxNFtdjsWo_EEr-g";

    assertThat(ping(JsonObject.of("token", first)).body()).contains("\"user\":\"ann\"");
    assertThat(ping(JsonObject.of("token", second)).body())
        .contains("UNAUTHENTICATED", "has format version 2");
  }

  @Test
  void anAuditLogOfVersion1IsReadAndALaterOneIsRefused() throws IOException {
    String line =
        """
        {"version":1,"atMillis":2,"rm":"rm1","user":"ann","tokenId":"i","from":"h","request":"POST /","status":201,"detail":"app-1"}
        """;
    Path file = Files.writeString(folder.resolve("sample.jsonl"), line);
    assertThat(new AuditFile(file, 0).read(any -> true, 9))
        .containsExactly(new AuditReport(1, 2, "rm1", "ann", "i", "h", "POST /", 201, "app-1"));

    Files.writeString(file, line.replace(":1,", ":2,"));
    assertThatThrownBy(() -> new AuditFile(file, 0).read(any -> true, 9))
        .hasMessageContaining("sample.jsonl has format version 2");
  }

  @Test
  void aStreamEndsWithItsToken() throws Exception {
    send("POST", "/api/v1/apps", SPEC);
    HttpResponse<InputStream> stream =
        HttpClient.newHttpClient()
            .send(
                HttpRequest.newBuilder(URI.create(api.url() + "/api/v1/apps/last/updates"))
                    .header("Authorization", authorization)
                    .build(),
                HttpResponse.BodyHandlers.ofInputStream());
    become("root", Caller.Role.ADMIN);
    send("POST", "/api/v1/tokens/revoke", "user: owner");

    assertThatThrownBy(stream.body()::readAllBytes).isInstanceOf(IOException.class);
  }

  @Test
  void anotherUsersUploadCanBeNeitherNamedNorNoticed() {
    String path = upload("mine").uri().getPath();
    String spec =
        "tasks: {a: {command: [cat, f], files: [{name: f, sha256: "
            + path.substring(path.lastIndexOf('/') + 1)
            + "}]}}";
    assertThat(send("GET", path, "").statusCode()).isEqualTo(200);
    become("other", Caller.Role.USER);

    assertThat(List.of(send("GET", path, ""), send("POST", "/api/v1/apps", spec)))
        .allMatch(reply -> reply.statusCode() == 404);
    upload("mine");
    assertThat(send("POST", "/api/v1/apps", spec).statusCode()).isEqualTo(201);
  }

  @Test
  void aUserOverALimitIsToldWhenToRetry() {
    upload("a".repeat(1000));
    upload("b".repeat(1000));
    HttpResponse<String> refused = upload("c".repeat(1000));

    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(Long.parseLong(refused.headers().firstValue("Retry-After").orElseThrow()))
        .isBetween(3400L, 3600L);
    assertThat(json(refused).getString("message"))
        .contains("owner may upload 2 KiB", "try again in");
  }

  @Test
  void theAuditLogHasEachChangeAndRefusalAndNoSecret() {
    send("POST", "/api/v1/apps", SPEC);
    send("POST", "/api/v1/apps", "tasks: {a: {command: [a], count: hush}}");
    assertThat(send("GET", "/api/v1/apps/last/spec", "").body())
        .contains("SECRET")
        .doesNotContain("hush");
    become("other", Caller.Role.USER);
    send("POST", "/api/v1/apps/app-1/kill", "");
    authorization = "";
    send("GET", "/api/v1/nodes", "");
    become("root", Caller.Role.ADMIN);

    String log = send("GET", "/api/v1/audit", "").body();
    assertThat(log).doesNotContain("hush");
    assertThat(
            Stream.of(Codec.decode(log.getBytes(UTF_8), AuditReport[].class))
                .map(
                    line ->
                        line.user()
                            + " "
                            + line.from()
                            + " "
                            + line.request()
                            + " "
                            + line.status()))
        .containsExactlyInAnyOrder(
            "null 127.0.0.1 GET /api/v1/nodes 401",
            "other 127.0.0.1 POST /api/v1/apps/app-1/kill 403",
            "owner 127.0.0.1 POST /api/v1/apps 400",
            "owner 127.0.0.1 POST /api/v1/apps 201");
  }

  private JsonObject create(String holder) {
    become("root", Caller.Role.ADMIN);
    return json(send("POST", "/api/v1/tokens", holder));
  }

  private HttpResponse<String> ping(JsonObject token) {
    authorization = "Bearer " + token.getString("token");
    return send("GET", "/api/v1/ping", "");
  }

  private HttpResponse<String> upload(String content) {
    return send(
        "PUT",
        "/api/v1/uploads/"
            + HexFormat.of().formatHex(Digests.sha256().digest(content.getBytes(UTF_8))),
        content);
  }
}
