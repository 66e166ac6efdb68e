package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What holds a container, and what its exit is put down to. */
@Tag("slow")
class LimitsIT {
  /** Touches 256 MiB and keeps it: {@code tail} holds a line until the line ends. */
  private static final String HOG = "(head -c 268435456 /dev/zero; sleep 600) | tail -n 1";

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void threeExitsWithCode137HaveThreeCauses() {
    Api api = devWithCgroups();
    Running hog = runIn64MiB("hog", HOG);
    Running stubborn = runIn64MiB("stubborn", "trap '' TERM; echo deaf; exec sleep 600");
    Running mimic = runIn64MiB("mimic", "exit 137");
    Eventually.holds(() -> assertThat(stubborn.out()).isEqualTo("deaf\n"));

    weft.run("kill", "stubborn");

    assertThat(hog.exitsWith(137).err())
        .containsPattern("ran out of memory \\(limit 64 MiB, peak 6\\d(\\.\\d)? MiB\\)");
    assertThat(stubborn.exitsWith(137).err()).doesNotContain("memory");
    assertThat(mimic.exitsWith(137).err()).doesNotContain("memory");
    assertThat(
            Stream.of("hog", "stubborn", "mimic")
                .flatMap(app -> Api.field(api.tasks(app), "cause").stream()))
        .containsExactly("out-of-memory", "killed", "exited");
  }

  @Test
  void aChildThatRunsOutOfMemoryFailsATaskThatExitsZero() {
    devWithCgroups();

    assertThat(runIn64MiB("careless", "tail /dev/zero; exit 0").exitsWith(137).err())
        .contains("ran out of memory");
  }

  @Test
  void aCpuCapHolds() {
    Api api = devWithCgroups();

    weft.start(
            "run",
            "--cpus",
            "0.1",
            "--cpu-cap",
            "--timeout",
            "3s",
            "--",
            "sh",
            "-c",
            "while :; do :; done")
        .exitsWith(124);

    assertThat(cpusUsedBy(api.tasks("last").get(0))).isBetween(0.01, 0.13);
  }

  @Test
  void aProcessLimitHolds() {
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    cluster.startNode("a", "containers: {maxProcesses: 10}").awaitReady();
    Needs.cgroups(cluster.api().node("a"));

    Running forks =
        weft.start("run", "--", "sh", "-c", "for n in $(seq 30); do sleep 5 & echo $n; done")
            .finish();

    assertThat(forks.out()).hasLineCount(9);
    assertThat(forks.err()).containsIgnoringCase("fork");
  }

  @Test
  void withoutCgroupsMemoryIsPolledAndTheNodeSaysSoOnce() {
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    Running node = cluster.startNode("a", "containers: {cgroups: false}");
    node.awaitReady();

    runIn64MiB("hog", HOG).exitsWith(137);

    assertThat(Api.field(cluster.api().tasks("hog"), "cause")).containsExactly("out-of-memory");
    assertThat(node.err()).containsOnlyOnce("polling");
    assertThat(weft.run("nodes")).contains("polling");
  }

  /** The kernel's count of cpu time, over the time for which the container was held. */
  static double cpusUsedBy(JsonNode container) {
    return container.at("/usage/cpuMillis").asDouble()
        / (container.get("endedAtMillis").asLong() - container.get("grantedAtMillis").asLong());
  }

  private Api devWithCgroups() {
    Api api = weft.dev("--cpus", "4");
    Needs.cgroups(api.node("node1"));
    return api;
  }

  private Running runIn64MiB(String name, String script) {
    return weft.start("run", "--name", name, "--memory", "64MiB", "--", "sh", "-c", script);
  }
}
