package io.weft.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import io.vertx.junit5.VertxExtension;
import io.vertx.junit5.VertxTestContext;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.cluster.ControlBus;
import io.weft.engine.Schedulers;
import io.weft.journal.DiskFolder;
import io.weft.journal.Journal;
import io.weft.journal.ThreadLoop;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.document.Documents;
import io.weft.rm.ManagerSettings;
import io.weft.rm.ResourceManagerVerticle;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The API over a real ResourceManager and journal, with no node. */
@ExtendWith(VertxExtension.class)
class ApiVerticleTest {
  private static final ClusterKey KEY = new ClusterKey(new byte[32]);
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final String SPEC = "tasks: {a: {command: [env], env: {SECRET: hush}}}";
  private static final String SHA_OF_ABC =
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

  private Path folder;
  private final ThreadLoop thread = new ThreadLoop();
  private Journal journal;
  private Tokens tokens;
  private ApiVerticle api;
  private String authorization;

  private static final class OneQueue implements SchedulingPolicy {
    @Override
    public String place(Submission submission) {
      return "root.of-" + String.join("+", submission.groups());
    }

    @Override
    public Rank rank(AppInfo app) {
      return Rank.of();
    }
  }

  @BeforeEach
  void deploy(Vertx vertx, @TempDir Path temporary, VertxTestContext test) throws IOException {
    folder = temporary;
    ManagerSettings settings =
        ManagerSettings.read(
            Files.writeString(
                folder.resolve("rm.yaml"),
                "{dataDir: ., network: {httpPort: 0}, maxUpload: 1KiB}"));
    journal = new Journal(settings.journal(), new DiskFolder(folder), thread, new Random());
    tokens = new Tokens(vertx, KEY, null);
    become("owner", Caller.Role.USER);
    ControlBus bus = new ControlBus(vertx, KEY);
    ResourceManagerVerticle manager =
        new ResourceManagerVerticle(
            settings, bus, journal, new Schedulers(new OneQueue()), cause -> {});
    api = new ApiVerticle(settings, manager, bus, tokens);
    vertx
        .deployVerticle(manager)
        .compose(deployed -> vertx.deployVerticle(api))
        .compose(listening -> manager.join(api.url()))
        .onComplete(test.succeedingThenComplete());
  }

  @AfterEach
  void stop(Vertx vertx) throws IOException {
    journal.close().join();
    thread.close();
    vertx.close().await();
  }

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

  @ParameterizedTest
  @CsvSource({
    "GET, ''",
    "GET, /spec",
    "GET, /events",
    "GET, /containers/c-1-1/logs/stdout",
    "GET, /containers/c-1-1/threads",
    "GET, /bus/listen?address=a",
    "POST, /bus/request?address=a",
    "POST, /bus/publish?address=a",
    "POST, /scale",
    "POST, /rollback",
    "POST, /kill"
  })
  void anotherUsersAppIsListedButClosed(String method, String route) {
    send("POST", "/api/v1/apps", SPEC);
    become("other", Caller.Role.USER);
    assertThat(send("GET", "/api/v1/apps", "").body()).contains("app-1").doesNotContain("hush");
    assertThat(send(method, "/api/v1/apps/app-1" + route, "{instances: 0}").statusCode())
        .isEqualTo(403);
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
  void failoverAndBackupAreForAdministrators() {
    assertThat(
            List.of(
                send("POST", "/api/v1/cluster/failover", ""),
                send("GET", "/api/v1/cluster/backup", "")))
        .allMatch(reply -> reply.statusCode() == 403);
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
                send("PUT", "/api/v1/blobs/" + SHA_OF_ABC, "x".repeat(1025))))
        .extracting(HttpResponse::statusCode)
        .containsOnly(413);
    assertThat(send("GET", "/api/v1/apps", "").body()).isEqualTo("[]");
  }

  @Test
  void aSpecMayNameOnlyUploadsThatMatchTheirHash() throws IOException {
    String spec = "tasks: {a: {command: [cat, f], files: [{name: f, sha256: " + SHA_OF_ABC + "}]}}";
    assertThat(send("PUT", "/api/v1/blobs/" + SHA_OF_ABC, "abd").statusCode()).isEqualTo(400);
    assertThat(folder.resolve("blobs")).isEmptyDirectory();
    assertThat(send("POST", "/api/v1/apps", spec).body()).contains("PUT it to /api/v1/blobs first");
    assertThat(
            send("POST", "/api/v1/apps", "tasks: {a: {command: [cat], files: [rm.yaml]}}")
                .statusCode())
        .isEqualTo(400);

    assertThat(send("PUT", "/api/v1/blobs/" + SHA_OF_ABC, "abc").statusCode()).isEqualTo(200);
    assertThat(send("POST", "/api/v1/apps", spec).statusCode()).isEqualTo(201);
  }

  @ParameterizedTest
  @CsvSource({
    "/api/v1/apps/absent, 404, there is no app",
    "/api/v1/apps/last?limit=0, 400, 'limit'",
    "/api/v1/blobs/..%2Fjournal, 400, SHA-256",
    "/api/v1/apps/last/bus/listen, 400, an address takes",
    "/api/v2/apps, 404, no such route"
  })
  void anErrorIsJsonThatNamesItsCause(String path, int status, String cause) {
    HttpResponse<String> reply = send("GET", path, "");
    assertThat(reply.statusCode()).isEqualTo(status);
    assertThat(json(reply).getString("message")).contains(cause);
  }

  private void become(String user, Caller.Role role) {
    authorization = "Bearer " + tokens.issue(new Caller(user, List.of(), role));
  }

  private HttpResponse<String> send(String method, String path, String body) {
    return send(method, path, BodyPublishers.ofString(body));
  }

  private HttpResponse<String> send(
      String method, String path, BodyPublisher body, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(api.url() + path))
            .header("Authorization", authorization)
            .method(method, body);
    return HTTP.sendAsync(
            (headers.length == 0 ? request : request.headers(headers)).build(),
            HttpResponse.BodyHandlers.ofString())
        .join();
  }

  private static JsonObject json(HttpResponse<String> reply) {
    return new JsonObject(reply.body());
  }
}
