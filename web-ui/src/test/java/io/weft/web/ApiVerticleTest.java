package io.weft.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.document.Documents;
import io.weft.rm.access.Tokens;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ApiVerticleTest extends ServedApi {
  private static final String SHA_OF_ABC =
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

  @Test
  void everyRouteNeedsATokenOfThisCluster(Vertx vertx) {
    String foreign =
        new Tokens(vertx, new ClusterKey("x".repeat(32).getBytes(UTF_8)), null)
            .issue(new Caller("owner", List.of(), Caller.Role.ADMIN));
    String unsigned =
        Base64.getUrlEncoder().withoutPadding().encodeToString("{\"alg\":\"none\"}".getBytes(UTF_8))
            + "."
            + foreign.split("\\.")[1]
            + ".";
    for (String header :
        List.of(
            "",
            "Bearer",
            "Bearer junk",
            "Bearer " + foreign,
            "Bearer " + unsigned,
            "Grant c-1-1.00",
            "Peer 00")) {
      authorization = header;
      assertThat(
              List.of(
                  send("GET", "/api/v1/apps", ""),
                  send("POST", "/api/v1/apps", SPEC),
                  send("GET", "/unknown", ""),
                  send("GET", "/api/v1/ping", ""),
                  send("GET", "/internal/v1/copies/" + SHA_OF_ABC, ""),
                  send("GET", "/internal/v1/blobs/" + SHA_OF_ABC, "")))
          .as(header)
          .allMatch(reply -> reply.statusCode() == 401);
    }
  }

  @Test
  void anAdministratorsNewTokenCarriesItsUserAndGroups() {
    assertThat(send("POST", "/api/v1/tokens", "{user: guest}").statusCode()).isEqualTo(403);
    become("root", Caller.Role.ADMIN);
    authorization =
        "Bearer "
            + json(send("POST", "/api/v1/tokens", "{user: guest, groups: [a, b]}"))
                .getString("token");
    send("POST", "/api/v1/apps", SPEC);
    assertThat(json(send("GET", "/api/v1/apps/last", "")).getMap())
        .containsEntry("user", "guest")
        .containsEntry("queue", "root.of-a+b");
  }

  @Test
  void aLoneResourceManagerTakesABackupButCannotFailOver() {
    become("root", Caller.Role.ADMIN);

    assertThat(send("POST", "/api/v1/cluster/failover", "").body())
        .contains("CONFLICT", "no standby is ready");
    assertThat(send("GET", "/api/v1/cluster/backup", "").body()).startsWith("PK");
  }

  @Test
  void aKeyMakesASubmitSafeToRepeat() {
    List<HttpResponse<String>> replies =
        Stream.of(SPEC, SPEC, SPEC.replace("hush", "other"))
            .map(
                spec ->
                    send(
                        "POST",
                        "/api/v1/apps",
                        BodyPublishers.ofString(spec),
                        "Idempotency-Key",
                        "k"))
            .toList();
    assertThat(replies).extracting(HttpResponse::statusCode).containsExactly(201, 201, 409);
    assertThat(replies.get(1).body()).startsWith("{\"id\":\"app-1\",");
  }

  @Test
  void aBodyOverItsCapIsRefusedWhetherOrNotItsLengthIsAnnounced() {
    byte[] huge = (SPEC + " ".repeat(Documents.MAX_BYTES)).getBytes(UTF_8);
    assertThat(
            List.of(
                send("POST", "/api/v1/apps", BodyPublishers.ofByteArray(huge)),
                send(
                    "POST",
                    "/api/v1/apps",
                    BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(huge))),
                send("PUT", "/api/v1/uploads/" + SHA_OF_ABC, "x".repeat(1025))))
        .extracting(HttpResponse::statusCode)
        .containsOnly(413);
    assertThat(send("GET", "/api/v1/apps", "").body()).isEqualTo("[]");
  }

  @Test
  void aSpecMayNameOnlyUploadsThatMatchTheirHash() throws IOException {
    String spec = "tasks: {a: {command: [cat, f], files: [{name: f, sha256: " + SHA_OF_ABC + "}]}}";
    assertThat(send("PUT", "/api/v1/uploads/" + SHA_OF_ABC, "abd").statusCode()).isEqualTo(400);
    assertThat(folder.resolve("blobs")).isEmptyDirectory();
    assertThat(send("POST", "/api/v1/apps", spec).body())
        .contains("PUT it to /api/v1/uploads first");
    assertThat(
            send("POST", "/api/v1/apps", "tasks: {a: {command: [cat], files: [rm.yaml]}}")
                .statusCode())
        .isEqualTo(400);

    assertThat(send("PUT", "/api/v1/uploads/" + SHA_OF_ABC, "abc").statusCode()).isEqualTo(200);
    assertThat(send("POST", "/api/v1/apps", spec).statusCode()).isEqualTo(201);
  }

  @ParameterizedTest
  @CsvSource({
    "/api/v1/apps/absent, 404, there is no app",
    "/api/v1/apps/last?limit=0, 400, 'limit'",
    "/api/v1/uploads/..%2Fjournal, 400, SHA-256",
    "/api/v1/apps/last/bus/listen, 400, an address takes",
    "/api/v2/apps, 404, no such route"
  })
  void anErrorIsJsonThatNamesItsCause(String path, int status, String cause) {
    HttpResponse<String> reply = send("GET", path, "");
    assertThat(reply.statusCode()).isEqualTo(status);
    assertThat(json(reply).getString("message")).contains(cause);
  }
}
