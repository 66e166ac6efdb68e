package io.weft.it;

import static io.weft.it.UpgradeIT.greetThrough;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Ports;
import io.weft.it.support.Processes;
import io.weft.it.support.Release;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Upgrades a cluster whose settings, token and certificates are those of 0.1.0's {@code init}. */
@Tag("slow")
class TlsUpgradeIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void anOldInstanceReachesOldAndNewInstancesOnItsBus() throws IOException {
    Release release = Release.first(weft);
    weft.distribution = release.distribution();
    weft.run("init", "--host", "127.0.0.1", "--port", "" + Ports.freeRange(3));
    weft.write("home/nm.yaml", Files.readString(weft.path("home/nm.yaml")) + Weft.AS_TESTER);
    weft.stopContainersAfterwards(weft.path("home/nm"));
    List<Running> released = startDaemons();
    weft.run("submit", release.example("greetings.yaml"), "--wait");
    JsonNode gateway = running("gateway").get(0);

    released.forEach(daemon -> daemon.signal("TERM").finish());
    weft.distribution = Weft.DISTRIBUTION;
    startDaemons();

    assertThat(greetThrough(gateway, "Ann")).isEqualTo("hi Ann, number 1\n");
    weft.start("exec", "greetings", "gateway", "--", "true").refuses(1, "Weft 0.1.0 started it");
    weft.run("scale", "greetings", "0", "--service", "greeter");
    Eventually.holds(() -> assertThat(running("greeter")).isEmpty());
    weft.run("scale", "greetings", "1", "--service", "greeter");
    // The gateway learns the route to the new greeter a moment after that greeter is ready.
    Eventually.holds(
        () -> assertThat(greetThrough(gateway, "Bob")).isEqualTo("hi Bob, number 2\n"));
    assertThat(Processes.isRunning(gateway.get("pid").asLong())).isTrue();
  }

  /** Returns them in the order in which to stop them. */
  private List<Running> startDaemons() {
    Running manager = weft.start("start", "rm", "--config", "home/rm.yaml");
    Running node = weft.start("start", "nm", "--config", "home/nm.yaml");
    manager.awaitReady();
    node.awaitReady();
    return List.of(node, manager);
  }

  private List<JsonNode> running(String service) {
    return Api.items(weft.json("status", "greetings", "--json").get("containers")).stream()
        .filter(each -> each.at("/task/name").asText().equals(service))
        .filter(each -> each.get("state").asText().equals("RUNNING"))
        .toList();
  }
}
