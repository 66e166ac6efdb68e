package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.cluster.host.Disk;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** NodeManagers of one name on one host, of which only one may touch the node's containers. */
@Tag("slow")
class NodeOwnershipIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void onlyANodeThatTheClusterAcceptsEndsItsNamesakesContainers() throws IOException {
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    Api api = cluster.api();
    Running first = cluster.startNode("a", "");
    first.awaitReady();
    Needs.cgroups(api.node("a"));
    String app = api.submit("tasks: {nap: {command: [sleep, '600'], memory: 32MiB}}");
    JsonNode task = api.awaitRunning(app, 1).get(0);
    ProcessHandle process = ProcessHandle.of(task.get("pid").asLong()).orElseThrow();
    List<Path> cgroups = Processes.cgroupsOf(cluster.name());

    weft.exec("cp", "-a", "a", "copy").exitsWith(0);
    for (Running second : List.of(startNamesake("empty"), startNamesake("copy"))) {
      assertThat(second.exitsWith(1).err()).contains("is running as 'a'");
    }

    assertThat(process.isAlive()).isTrue();
    assertThat(Api.field(api.tasks(app), "state")).containsExactly("RUNNING");
    assertThat(Processes.cgroupsOf(cluster.name())).isEqualTo(cgroups);

    first.signal("TERM").exitsWith(0);
    Disk.deleteTree(weft.path("a"));
    startNamesake("empty").awaitReady();

    Eventually.holds(() -> assertThat(process.isAlive()).isFalse());
    assertThat(Processes.cgroupsOf(cluster.name())).doesNotContainAnyElementsOf(cgroups);
  }

  private Running startNamesake(String folder) throws IOException {
    String settings = Files.readString(weft.path("a.yaml"));
    weft.write(folder + ".yaml", settings.replace("dataDir: a", "dataDir: " + folder));
    weft.stopContainersAfterwards(weft.path(folder));
    return weft.start("start", "nm", "--config", folder + ".yaml");
  }
}
