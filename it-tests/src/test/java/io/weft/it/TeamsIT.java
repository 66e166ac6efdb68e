package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Needs;
import io.weft.it.support.PlainTextScan;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.sdk.WeftClient;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Two colleagues run one service with a stored secret, through the command. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TeamsIT {
  private static final String SPEC =
      """
      %s
      services:
        web:
          command: [sh, serve.sh]
          files: [serve.sh]
          secrets: {PASSWORD: {secret: db-password}}
          memory: 32m
          cpus: 0.1
          settle: 0s
          probation: 500ms
      """;

  /** It prints only the end of its secret, so that a scan for the whole finds Weft's own leaks. */
  private static final String SERVER =
      "[ $PASSWORD != wrong ] || exit 3; echo %s ${PASSWORD##*-}; exec sleep 600\n";

  private static final String WEFT = Weft.DISTRIBUTION.resolve("bin/weft").toString();

  private final String secret = UUID.randomUUID().toString();
  private final Weft weft = new Weft();
  private Api api;
  private Map<String, String> tokens;

  @BeforeAll
  void startCluster() {
    api = weft.dev("--memory", "2GiB", "--cpus", "3");
    tokens =
        Map.of(
            "alice",
            token("alice", "shop"),
            "bob",
            token("bob", "shop"),
            "eve",
            token("eve", "other"));
    weft.env.put("WEFT_URL", api.url());
  }

  @AfterAll
  void stopCluster() throws IOException {
    weft.close();
  }

  @Test
  void colleaguesUpdateRestartAndReviveOneApp() {
    checkOut("alice", "group: shop", "v1");
    checkOut("bob", "", "v2");
    become("alice");
    weft.start("submit", "alice/store.yaml").refuses(2, "weft secret set db-password --group shop");
    setSecret(secret + "-first").exitsWith(0);
    String app = weft.run("submit", "alice/store.yaml", "--wait").strip();

    become("bob");
    String before = api.get("/events") + " " + api.get("/storage").findValues("uploadBytes");
    assertThat(weft.run("submit", "bob/store.yaml", "--dry-run"))
        .contains(
            "would update store (" + app + ") of alice and the group shop",
            "services.web.files: ",
            "would replace the instances of web",
            "would upload serve.sh");
    assertThat(api.get("/events") + " " + api.get("/storage").findValues("uploadBytes"))
        .isEqualTo(before);
    weft.write("shown.yaml", weft.run("spec", "store"));
    assertThat(weft.start("submit", "shown.yaml", "--wait").exitsWith(0).err())
        .contains("is unchanged");
    assertThat(weft.run("submit", "bob/store.yaml", "--wait").strip()).isEqualTo(app);

    assertThat(setSecret(secret + "-second").exitsWith(0).err())
        .contains("used by store", "weft restart");
    weft.start("secret", "delete", "db-password", "--group", "shop").refuses(1, "is used by store");
    weft.run("restart", "store");
    Eventually.holds(
        () -> assertThat(weft.run("logs", "store")).contains("v1 first", "v2 first", "v2 second"));

    List<String> pids = Api.field(api.ready(app), "pid");
    setSecret("wrong").exitsWith(0);
    assertThat(weft.start("restart", "store", "web").exitsWith(1).err())
        .contains("is back at version 3", "exited with code 3");
    assertThat(Api.field(api.ready(app), "pid")).isEqualTo(pids);

    setSecret(secret + "-third").exitsWith(0);
    weft.run("kill", "store");
    weft.run("submit", "bob/store.yaml", "--wait");
    assertThat(weft.run("status", "store")).contains("of alice and the group shop");
    become("eve");
    weft.start("logs", "store").refuses(1, "belongs to alice and the group shop");
    assertThat(PlainTextScan.filesWith(secret, weft.path(""))).isEmpty();
  }

  @Test
  void aTypedSecretIsNotShownAndReachesAJob() {
    Needs.program("script");
    become("eve");
    String typing =
        "{ %s; echo typed-pass; %s; } | script -qec \"'%s' secret set typed\" /dev/null"
            .formatted(weft.awaitFile("prompted"), weft.awaitFile("stored"), WEFT);
    Running terminal = weft.exec("sh", "-c", typing);
    Eventually.holds(() -> assertThat(terminal.out()).contains("Value of typed: "));
    weft.write("prompted", "");
    Eventually.holds(() -> assertThat(terminal.out()).contains("stored the secret 'typed' of eve"));
    weft.write("stored", "");

    assertThat(terminal.exitsWith(0).out()).doesNotContain("typed-pass");
    assertThat(weft.run("run", "--stored-secret", "KEY=typed", "--", "printenv", "KEY"))
        .isEqualTo("typed-pass\n");
    assertThat(weft.start("secret", "set", "typed", "hush").exitsWith(2).err())
        .contains("standard input")
        .doesNotContain("hush");
  }

  @Test
  void theJavaClientSetsASecretTriesAnUpdateAndRestarts() {
    Vertx vertx = Vertx.vertx();
    try {
      WeftClient client = WeftClient.connect(vertx, api.url(), tokens.get("eve"));
      Launch launch =
          Launch.of("sleep", "600")
              .withServing(Serving.DEFAULT)
              .withStoredSecrets(Map.of("KEY", "key"));
      ServiceSpec service = ServiceSpec.of("idle", Resources.of(32 * Sizes.MIB, 0.1), launch);
      AppSpec spec = AppSpec.ofServices("java", List.of(service));
      assertThatThrownBy(() -> client.dryRun(spec).await())
          .hasMessageContaining("no stored secret 'key'");

      client.setSecret("key", null, "value").await();
      AppId app = client.submit(spec).await();

      assertThat(client.dryRun(spec.withServices(List.of(service.withInstances(2)))).await())
          .containsExactly("services.idle.instances: 1 -> 2");
      assertThat(client.restart(app).await().changes()).containsExactly("services.idle: restarted");
    } finally {
      vertx.close().await();
    }
  }

  private void checkOut(String user, String appKeys, String version) {
    weft.write(user + "/store.yaml", SPEC.formatted(appKeys));
    weft.write(user + "/serve.sh", SERVER.formatted(version));
  }

  private Running setSecret(String value) {
    return weft.exec(
        "sh", "-c", "echo \"$1\" | \"$0\" secret set db-password --group shop", WEFT, value);
  }

  private String token(String user, String group) {
    return Api.parse(
            api.send("POST", "/tokens", "{user: %s, groups: [%s]}".formatted(user, group)).body())
        .required("token")
        .asText();
  }

  private void become(String user) {
    weft.env.put("WEFT_TOKEN", tokens.get(user));
  }
}
