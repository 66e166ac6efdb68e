package io.weft.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.weft.protocol.Caller;
import io.weft.protocol.Digests;
import io.weft.protocol.master.MasterCall;
import io.weft.sdk.internal.LinkCodec;
import io.weft.sdk.internal.MasterCallBatch;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Who may do what, as a client of the API meets it. */
class AccessTest extends ServedApi {
  /** A body that each route would accept from the app's owner. */
  private static final Map<String, String> BODIES =
      Map.of(
          "scale",
          "{instances: 0}",
          "move",
          "{queue: q}",
          "priority",
          "{priority: 1}",
          "extend",
          "{by: 1h}");

  /** It walks the router, so a new route cannot be forgotten. */
  @Test
  void anotherUsersAppIsListedButEachOfItsRoutesIsClosed() {
    submit();
    become("other", Caller.Role.USER);

    assertThat(send("GET", "/api/v1/apps", "").body()).contains("app-1").doesNotContain("hush");
    assertThat(routes().filter(route -> route.contains(":app")))
        .hasSizeGreaterThan(20)
        .allSatisfy(route -> assertThat(onFirstApp(route).body()).contains("belongs to owner"));
  }

  @ParameterizedTest
  @CsvSource({
    "user=other, app-2",
    "name=b, app-2",
    "state=Killed, app-1",
    "'state=killed,pending&since=1h', app-1 app-2",
    "state=killed&user=other, ''",
    "user=nobody, ''"
  })
  void aListingIsFilteredByTheServer(String query, String ids) {
    send("POST", "/api/v1/apps", "{name: a, tasks: {t: {command: [a]}}}");
    send("POST", "/api/v1/apps/app-1/kill", "");
    become("other", Caller.Role.USER);
    send("POST", "/api/v1/apps", "{name: b, tasks: {t: {command: [a]}}}");

    JsonArray apps = new JsonArray(send("GET", "/api/v1/apps?" + query, "").body());

    assertThat(
            apps.stream()
                .map(app -> ((JsonObject) app).getString("id"))
                .collect(Collectors.joining(" ")))
        .isEqualTo(ids);
    assertThat(send("GET", "/api/v1/apps?state=done", "").statusCode()).isEqualTo(400);
  }

  @ParameterizedTest
  @CsvSource({
    "POST, /tokens",
    "POST, /tokens/revoke",
    "GET, /audit",
    "GET, /tokens?user=root",
    "GET, /queues/file",
    "DELETE, /nodes/a",
    "DELETE, /cluster/members/rm1",
    "PUT, /queues",
    "POST, /nodes/a/drain",
    "POST, /nodes/a/resume",
    "POST, /cluster/failover",
    "GET, /cluster/backup"
  })
  void aUserIsRefusedAnAdministratorsRouteBeforeTheBodyIsRead(String method, String path) {
    HttpResponse<String> reply = send(method, "/api/v1" + path, "{not: [valid");

    assertThat(reply.statusCode()).isEqualTo(403);
    assertThat(reply.body()).contains("only an administrator may");
  }

  @Test
  void aMonitorScrapesEveryServiceAndMayDoNothingElse() {
    send("POST", "/api/v1/apps", "{name: shop, services: {web: {command: [a]}}}");
    become("owner", Caller.Role.MONITOR);
    assertThat(routes().filter(route -> route.contains(":app")))
        .allSatisfy(
            route -> assertThat(onFirstApp(route).body()).contains("a monitor's token opens only"));
    assertThat(send("POST", "/api/v1/apps", SPEC).statusCode()).isEqualTo(403);
    assertThat(send("GET", "/metrics/../api/v1/apps", "").statusCode()).isEqualTo(403);

    become("prometheus", Caller.Role.MONITOR);
    assertThat(send("GET", "/metrics", "").body())
        .contains("weft_service_instances_wanted{app=\"shop\"");
    assertThat(send("GET", "/api/v1/prometheus/targets", "").statusCode()).isEqualTo(200);
  }

  @Test
  void onlyAnAdministratorSeesWhatOtherUsersStore() {
    upload("abc");

    become("other", Caller.Role.USER);
    assertThat(send("GET", "/api/v1/storage", "").body()).contains("other").doesNotContain("owner");
    become("root", Caller.Role.ADMIN);
    assertThat(send("GET", "/api/v1/storage", "").body()).contains("owner");
  }

  @Test
  void aNameMeansTheCallersLiveAppAndNeverGuessesBetweenTwo() {
    kill(submit());
    String live = submit();
    become("other", Caller.Role.USER);
    String theirs = submit();
    assertThat(find("job")).isEqualTo(theirs);
    become("root", Caller.Role.ADMIN);
    assertThat(find(theirs)).isEqualTo(theirs);

    become("owner", Caller.Role.USER);
    assertThat(List.of(find("job"), find("last"))).containsOnly(live);
    kill("job");
    assertThat(find("job")).as("another user's live app hides no ended one").isEqualTo(live);
    submit();
    submit();
    assertThat(kill("job").body()).contains("2 live apps are named 'job'");
  }

  /** The app has ended, so that no route streams for ever. */
  @Test
  void everyRouteOfAGroupsAppIsOpenToItsMembersAlone() {
    become("owner", Caller.Role.USER, "team");
    kill(json(send("POST", "/api/v1/apps", "name: job\ngroup: team\n" + SPEC)).getString("id"));
    List<String> routes =
        routes()
            .filter(route -> route.contains(":app") && !route.endsWith("/reader"))
            .sorted(Comparator.comparing(route -> route.startsWith("DELETE")))
            .toList();

    become("team", Caller.Role.USER, "other");
    assertThat(routes)
        .allSatisfy(
            route ->
                assertThat(onFirstApp(route).body())
                    .contains("belongs to owner and the group team"));
    become("colleague", Caller.Role.USER, "team");
    assertThat(find("job")).isEqualTo("app-1");
    assertThat(routes)
        .allSatisfy(
            route ->
                assertThat(onFirstApp(route).body())
                    .doesNotContain("belongs to", "UNAUTHENTICATED", "\"FAILED"));
    assertThat(send("GET", "/api/v1/apps/app-1", "").statusCode())
        .as("the colleague has deleted it")
        .isEqualTo(404);
  }

  @Test
  void aColleagueMayKeepTheAppsUploadsButNameNoOtherOfTheOwners() {
    become("owner", Caller.Role.USER, "team");
    String shipped = upload("shipped");
    String other = upload("other");
    String spec =
        "{name: shop, group: team, services: {a: {command: [a], files: [{name: f, sha256: '%s'}]}}}";
    send("POST", "/api/v1/apps", spec.formatted(shipped));

    become("colleague", Caller.Role.USER, "team");
    assertThat(json(send("POST", "/api/v1/apps", spec.formatted(shipped))).getString("id"))
        .isEqualTo("app-1");
    assertThat(send("POST", "/api/v1/apps", spec.formatted(other)).statusCode()).isEqualTo(404);
    assertThat(
            json(send("POST", "/api/v1/apps/dry-run", spec.formatted(other)))
                .getJsonArray("missingUploads"))
        .containsExactly(other);
    assertThat(
            send("POST", "/api/v1/apps/dry-run?largestUploadBytes=2000", spec.formatted(other))
                .body())
        .contains("maxUpload");
    assertThat(send("POST", "/api/v1/apps/dry-run?uploadBytes=9000", spec.formatted(other)).body())
        .contains("uploadPerHour");
  }

  @Test
  void secretsAreListedAndChangedByTheirOwnersAndReadByNobody() {
    become("owner", Caller.Role.USER, "team");
    assertThat(send("PUT", "/api/v1/secrets/mine", "hush").body())
        .contains("mine")
        .doesNotContain("hush");
    send("PUT", "/api/v1/secrets/ours?group=team", "hush");

    become("other", Caller.Role.USER);
    assertThat(send("GET", "/api/v1/secrets", "").body()).isEqualTo("[]");
    for (String path : List.of("ours?group=team", "mine?user=owner")) {
      assertThat(
              Stream.of("PUT", "DELETE")
                  .map(method -> send(method, "/api/v1/secrets/" + path, "x").statusCode()))
          .containsOnly(403);
    }
    become("colleague", Caller.Role.USER, "team");
    assertThat(send("GET", "/api/v1/secrets", "").body())
        .contains("ours")
        .doesNotContain("mine", "hush");
    assertThat(send("DELETE", "/api/v1/secrets/ours?group=team", "").statusCode()).isEqualTo(200);
    become("root", Caller.Role.ADMIN);
    assertThat(send("GET", "/api/v1/secrets", "").body()).contains("mine").doesNotContain("hush");
    assertThat(send("GET", "/api/v1/audit", "").body())
        .contains("the secret 'mine' of owner is set")
        .doesNotContain("hush");
    assertThat(send("DELETE", "/api/v1/secrets/mine?user=owner", "").statusCode()).isEqualTo(200);
  }

  private String upload(String content) {
    String sha256 = HexFormat.of().formatHex(Digests.sha256().digest(content.getBytes(UTF_8)));
    send("PUT", "/api/v1/uploads/" + sha256, content);
    return sha256;
  }

  private HttpResponse<String> onFirstApp(String route) {
    String[] parts = route.split(" ");
    String path =
        parts[1]
            .replace(":app", "app-1")
            .replace(":container", "c-1-1")
            .replace(":stream", "stdout")
            .replace(":sha256", "0".repeat(64));
    MasterCallBatch calls =
        new MasterCallBatch(
            List.of(new MasterCallBatch.Numbered(1, new MasterCall.CancelAsk("a"))));
    return send(
        parts[0],
        path + "?address=a&attempt=1",
        path.endsWith("/calls")
            ? BodyPublishers.ofByteArray(LinkCodec.encode(calls, MasterCallBatch.class).getBytes())
            : BodyPublishers.ofString(BODIES.getOrDefault(path.replaceAll(".*/", ""), "{}")));
  }

  private String submit() {
    return json(send("POST", "/api/v1/apps", "name: job\n" + SPEC)).getString("id");
  }

  private String find(String reference) {
    return json(send("GET", "/api/v1/apps/" + reference, "")).getString("id");
  }

  private HttpResponse<String> kill(String reference) {
    return send("POST", "/api/v1/apps/" + reference + "/kill", "");
  }
}
