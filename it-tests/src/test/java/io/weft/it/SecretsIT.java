package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.weft.cluster.security.KeyFiles;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.PlainTextScan;
import io.weft.it.support.Processes;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Surroundings;
import io.weft.protocol.Digests;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Secrets reach their containers, and lie in plain text in no daemon's folder and in no backup. */
class SecretsIT {
  private final String secret = UUID.randomUUID().toString();

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void noFileHoldsTheSecretOfATaskOrOfAVerticleOnANewOrASpareJvm() throws IOException {
    Needs.linux();
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    cluster
        .startNode("a", "memory: 2GiB\ncpus: 4\ncontainers: {spareJvmMemory: 512MiB}")
        .awaitReady();
    Api api = cluster.api();
    HttpServer source = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    source.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(200, -1);
          exchange.close();
        });
    source.start();
    try {
      String url =
          "http://me:%1$s@127.0.0.1:%2$d/data?key=%1$s"
              .formatted(secret, source.getAddress().getPort());
      api.awaitRunning(
          api.submit(
              "tasks: {t: {command: [sleep, 600], secrets: {A: %1$s}, env: {B: %1$s}, files: ['%2$s']}}"
                  .formatted(secret, url)),
          1);
    } finally {
      source.stop(0);
    }
    deploy("cold");
    long spare =
        Eventually.gives(
                () -> Processes.spareJvmsIn(weft.path("a")),
                spares -> assertThat(spares).isNotEmpty())
            .get(0);
    deploy("warm");

    assertThat(api.ready("warm").get(0).get("pid").asLong()).isEqualTo(spare);
    for (String app : List.of("cold", "warm")) {
      assertThat(api.request(app, "env", "PASSWORD")).isEqualTo(secret);
      assertThat(api.request(app, "config", "password")).isEqualTo(secret);
    }
    weft.run("cluster", "backup", "backup.zip");
    assertHidden("rm", "a", "backup.zip");
  }

  @Test
  void aStartOrARestoreWithoutTheKeySaysWhatItNeedsAndChangesNothing() throws IOException {
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    cluster.api().submit(printsDigest());
    weft.run("cluster", "backup", "backup.zip");
    cluster.stopManager();
    Files.move(weft.path("rm/cluster.key"), weft.path("old.key"));
    String id = "with the id %016x".formatted(KeyFiles.read(weft.path("old.key")).id());
    byte[] journal = Files.readAllBytes(weft.path("rm/journal"));

    weft.start("start", "rm", "--config", "rm.yaml")
        .refuses(2, "cluster.key: no such file", "rm/journal needs", id);
    assertThat(weft.path("rm/cluster.key")).doesNotExist();
    weft.write("rm/cluster.key", KeyFiles.newKey());
    weft.start("start", "rm", "--config", "rm.yaml").refuses(2, id, "'previousKeyFile'");
    weft.start("cluster", "recover", "--config", "rm.yaml").refuses(2, id);
    assertThat(weft.path("rm/journal")).hasBinaryContent(journal);

    restoreWith("").refuses(2, "cluster.key: no such file", "backup.zip needs", id);
    restoreWith("keyFile: rm/cluster.key").refuses(2, "backup.zip is encrypted", id);
    assertThat(weft.path("new")).doesNotExist();
    assertThat(restoreWith("previousKeyFile: old.key").exitsWith(0).err()).contains("has 1 app");
    assertHidden("new");
  }

  /** Follows the steps in docs/trust.md. */
  @Test
  @Tag("faults")
  void aClusterOfThreeChangesItsKeyAndKeepsItsSecretsAndItsContainers() {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "witness", 1, "")) {
      Api before = cluster.api("rm1");
      String job = before.awaitEnd(before.submitUntilAnswered(printsDigest(), "job"), "FAILED");
      String sleeper = weft.run("run", "--detach", "--", "sleep", "600").strip();
      List<String> pids = Api.field(before.awaitRunning(sleeper, 1), "pid");
      String oldKey = keyLine(cluster.read(cluster.config("rm1")));
      weft.run("init", "new");
      String newKey = keyLine(cluster.read("new/rm.yaml"));

      cluster.stop(cluster.daemons());
      String previous = oldKey.replace("key: ", "\npreviousKey: ");
      for (String name : cluster.daemons()) {
        edit(cluster, name, oldKey, newKey + (cluster.managers().contains(name) ? previous : ""));
      }
      startAll(cluster, cluster.daemons());
      cluster.stop(cluster.managers());
      cluster.managers().forEach(name -> edit(cluster, name, previous, ""));
      startAll(cluster, cluster.managers());

      assertThat(before.send("GET", "/apps", "").statusCode()).isEqualTo(401);
      Api after = new Api(before.url(), cluster.read("home/rm1/admin.token").strip());
      weft.env.put("WEFT_TOKEN", after.token());
      String rerun = weft.run("rerun", job).strip();
      Eventually.holds(() -> assertThat(weft.run("logs", rerun)).startsWith(digestOf(secret)));
      assertThat(Api.field(after.tasks(sleeper), "pid")).isEqualTo(pids);
      cluster.daemons().forEach(name -> assertHidden("home/" + name));
    }
  }

  /**
   * A job that proves that it has the secret without printing it, and fails, so it can be rerun.
   */
  static String printsDigestOf(String secret) {
    return "{name: digest, tasks: {t: {command: [sh, -c, 'printf %s $PASSWORD | sha256sum; exit 3'], secrets: {PASSWORD: "
        + secret
        + "}}}}";
  }

  static String digestOf(String secret) {
    return HexFormat.of().formatHex(Digests.sha256().digest(secret.getBytes(UTF_8)));
  }

  private String printsDigest() {
    return printsDigestOf(secret);
  }

  /** The config is so large that its boot record does not fit in a pipe. */
  private void deploy(String name) {
    String config = "{\"password\":\"%s\",\"more\":\"%s\"}".formatted(secret, "-".repeat(65_450));
    weft.deploy(name, Surroundings.class, "--secret PASSWORD=" + secret, "--conf", config)
        .exitsWith(0);
  }

  private Running restoreWith(String settings) {
    weft.write("new.yaml", "dataDir: new\n" + settings);
    return weft.start("cluster", "restore", "backup.zip", "--config", "new.yaml");
  }

  private void edit(ReplicatedCluster cluster, String daemon, String from, String to) {
    String settings = cluster.read(cluster.config(daemon));
    assertThat(settings).contains(from);
    weft.write(cluster.config(daemon), settings.replace(from, to));
  }

  private static void startAll(ReplicatedCluster cluster, List<String> daemons) {
    daemons.stream().map(cluster::start).toList().forEach(Running::awaitReady);
  }

  private static String keyLine(String settings) {
    return settings.lines().filter(line -> line.startsWith("key: ")).findFirst().orElseThrow();
  }

  private void assertHidden(String... paths) {
    for (String path : paths) {
      assertThat(PlainTextScan.filesWith(secret, weft.path(path))).isEmpty();
    }
  }
}
