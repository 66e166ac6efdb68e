package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Hosts;
import io.weft.it.support.Needs;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Traffic;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A cluster from {@code weft init}, with each daemon in a network namespace of its own. */
@Tag("faults")
class HostsIT {
  private static final String URL = "https://10.77.0.1:7700";
  private static final List<Integer> NODES = List.of(1, 2, 3);

  @RegisterExtension final Weft weft = new Weft();

  private Hosts hosts;

  @BeforeEach
  void startCluster() throws IOException {
    Needs.program("curl");
    hosts = new Hosts(weft, 4);
    weft.prefix.addAll(hosts.on(0));
    weft.run("init", "--host", Hosts.address(0), "--cluster", "test-" + UUID.randomUUID());
    assertThat(weft.start("start", "rm", "--config", "home/rm.yaml").awaitReady()).isEqualTo(URL);
    List<Running> nodes = new ArrayList<>();
    for (int host : NODES) {
      // Namespaces share a host name.
      Path file =
          weft.write(
              "host" + host + "/nm.yaml",
              Files.readString(weft.path("home/nm.yaml"))
                  + "id: host"
                  + host
                  + "\ncpus: 4\n"
                  + Weft.AS_TESTER);
      weft.stopContainersAfterwards(file.resolveSibling("nm"));
      nodes.add(weft.startBehind(hosts.on(host), "start", "nm", "--config", file.toString()));
    }
    nodes.forEach(Running::awaitReady);
  }

  @Test
  void instancesOnThreeHostsTalkOverTlsAndOutliveTheLossOfOne() throws IOException {
    Needs.program("openssl");
    weft.deploy("shop", Worker.class, "--bus shop --instances 3").exitsWith(0);
    Traffic traffic = Traffic.start(weft, body -> weft.run("bus", "request", "load", "load", body));
    traffic.awaitReplies("node", List.of("host1", "host2", "host3"));
    String loadsNode = ready("load").get(0).get("node").asText();
    JsonNode victim =
        ready("shop").stream()
            .filter(each -> !each.get("node").asText().equals(loadsNode))
            .findFirst()
            .orElseThrow();

    Path record =
        weft.path(
            victim.get("node").asText()
                + "/nm/containers/"
                + victim.get("id").asText()
                + "/container.json");
    String bus =
        victim.get("host").asText()
            + ":"
            + Api.parse(Files.readString(record)).at("/instance/busPort");
    Running stranger =
        hosts
            .exec(0, "sh", "-c", "openssl s_client -tls1_2 -connect $0 </dev/null", bus)
            .exitsWith(1);
    assertThat(stranger.out()).containsPattern("issuer=CN ?= ?Weft app bus");
    assertThat(stranger.err()).containsPattern("bad certificate|certificate required");

    hosts.cutOff(hostOf(victim));
    Eventually.holds(
        () -> assertThat(Api.field(ready("shop"), "id")).doesNotContain(victim.get("id").asText()));
    traffic.reset();

    Eventually.holds(() -> assertThat(ready("shop")).hasSize(3));
    traffic.awaitReplies("container", Api.field(ready("shop"), "id"));
    traffic.assertNoneFailed();
  }

  @Test
  void aSingletonThatIsCutOffIsReplacedAndAnAtMostOneNeverOverlaps() throws IOException {
    List.of("host2", "host3").forEach(node -> weft.run("nodes", "drain", node));
    for (String app : List.of("singleton", "at-most-one")) {
      weft.deploy(
              app,
              Worker.class,
              "--" + app + " --conf {\"diary\":\"" + app + "\"}",
              "--env",
              "DIARIES=" + weft.path(""))
          .exitsWith(0);
    }
    long oldSingleton = ready("singleton").get(0).get("pid").asLong();
    weft.run("nodes", "resume", "host2");

    hosts.cutOff(1);
    Eventually.holds(() -> assertThat(Set.copyOf(fences("at-most-one"))).hasSize(2));
    Eventually.holds(() -> assertThat(Set.copyOf(fences("singleton"))).hasSize(2));
    assertThat(Processes.isRunning(oldSingleton)).as("it runs on while it is cut off").isTrue();
    hosts.heal(1);

    Eventually.holds(() -> assertThat(Processes.isRunning(oldSingleton)).isFalse());
    assertThat(fences("at-most-one")).isSorted();
    for (String app : List.of("singleton", "at-most-one")) {
      assertThat(Api.field(ready(app), "node")).containsExactly("host2");
    }
  }

  private List<Long> fences(String diary) throws IOException {
    return Files.readAllLines(weft.path(diary)).stream().map(Long::valueOf).toList();
  }

  /** A command would start a JVM for each look. */
  private List<JsonNode> ready(String app) {
    String ask = "curl -fsS --cacert home/ca.pem --oauth2-bearer $(cat home/rm/admin.token) $0";
    String report = hosts.exec(0, "sh", "-c", ask, URL + "/api/v1/apps/" + app).exitsWith(0).out();
    return Api.items(Api.parse(report).get("containers")).stream()
        .filter(each -> each.get("ready").asBoolean())
        .toList();
  }

  private static int hostOf(JsonNode container) {
    return Integer.parseInt(container.get("node").asText().substring("host".length()));
  }
}
