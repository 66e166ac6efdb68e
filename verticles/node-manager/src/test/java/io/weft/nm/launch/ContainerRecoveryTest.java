package io.weft.nm.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.ContainerId;
import io.weft.api.Endpoint;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Input;
import io.weft.api.TaskFiles;
import io.weft.api.Usage;
import io.weft.nm.store.ContainerRecord;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.store.NodeStore;
import io.weft.nm.users.Account;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Folders as a NodeManager of format version 1 left them. */
class ContainerRecoveryTest {
  private static final String CONTAINER =
      """
      {"version":1,"occupant":{"app":"app-1","user":"u","account":null,"devices":{"gpu":["0"]},"services":{"share":""}},
      "cgroups":{},"memoryLimitBytes":67108864,"startedAtMillis":1000,"timeout":"PT1M","verdict":null,"exit":null}""";

  @TempDir Path folder;

  @Test
  void theNodeKeepsItsIdentityAndRefusesAnOlderEpoch() throws IOException {
    write("node.json", "{\"version\":1,\"storeId\":\"mine\",\"epoch\":4,\"cgroupRoots\":[{}]}");
    try (NodeStore store = NodeStore.open(folder, false)) {
      assertThat(store.storeId()).isEqualTo("mine");
      store.acceptEpoch(5);
    }
    try (NodeStore store = NodeStore.open(folder, false)) {
      assertThatThrownBy(() -> store.acceptEpoch(4))
          .hasMessageContaining("at epoch 4, but this node has seen 5");
    }
  }

  @Test
  void anExitThatHappenedMeanwhileKeepsItsCode() throws IOException {
    write("containers/c-1-2/container.json", CONTAINER);
    write("containers/c-1-2/status", "supervisor 999999999\nprocess 42\nexit 7\n");
    Files.setLastModifiedTime(folder.resolve("containers/c-1-2/status"), FileTime.fromMillis(9000));
    write("logs/app-1.c-1-2.stdout", "bye\n");
    try (NodeStore store = NodeStore.open(folder, false)) {
      ContainerProcess container = ContainerRecovery.adoptAll(store).get(0);
      assertThat(container.info())
          .isEqualTo(
              new LaunchInfo(
                  new ContainerId(1, 2),
                  folder.toRealPath().resolve("work/c-1-2"),
                  folder.toRealPath().resolve("containers/c-1-2"),
                  null,
                  42L,
                  1000,
                  Duration.ofMinutes(1),
                  false,
                  null,
                  null));
      assertThat(container.finish())
          .contains(
              new Exit(ExitCause.EXITED, 7, "exited with code 7", new Usage(0, 0, 0, 4, 0, 8000)));
    }
  }

  @Test
  void aRecordWithAllItsPartsIsReadWhole() throws IOException {
    String exit =
        """
        {"cause":"timed-out","code":124,"message":"ran too long","saved":null,"excused":false,
        "usage":{"memoryBytes":1,"peakMemoryBytes":2,"cpuMillis":3,"stdoutBytes":4,"stderrBytes":5}}""";
    String whole =
        """
        {"version":1,"occupant":{"app":"app-1","user":"u","account":{"name":"u","uid":1000,"gid":100,"groups":[7]},"devices":{},"services":{}},
        "spare":"c-0-1","cgroups":{},"memoryLimitBytes":1,"startedAtMillis":2,"timeout":null,"instance":null,
        "files":{"inputs":[{"group":"g","sameIndex":true,"path":"p"}],"outputs":["o"],"checkpoint":"c","each":null},
        "verdict":%1$s,"exit":%1$s}"""
            .formatted(exit);
    write("container.json", whole);

    ContainerRecord read = NodeFolder.read(folder.resolve("container.json"), ContainerRecord.class);
    Exit timedOut = new Exit(ExitCause.TIMED_OUT, 124, "ran too long", new Usage(1, 2, 3, 4, 5));
    assertThat(List.of(read.verdict(), read.exit())).containsOnly(timedOut);
    assertThat(read.spare()).isEqualTo(new ContainerId(0, 1));
    assertThat(read.files())
        .isEqualTo(new TaskFiles(List.of(new Input("g", true, "p")), List.of("o"), "c", null));
    assertThat(read.occupant().account()).isEqualTo(new Account("u", 1000, 100, List.of(7)));
  }

  @Test
  void anInstanceKeepsItsPortsAndALapsedLeaseCountsAsALostNode() throws IOException {
    String instance =
        """
        "instance":{"rules":{"ports":["http"],"check":null,"startTimeout":"PT1M","stopGrace":"PT30S","atMostOne":true},
        "endpoint":{"host":"h","ports":{"http":20001}},"bus":"app-1","busPort":20002},""";
    write(
        "containers/c-1-2/container.json",
        CONTAINER.replace("\"verdict\"", instance + "\"verdict\""));
    write(
        "containers/c-1-2/status",
        "supervisor 999999999\nwatchdog 999999998\nprocess 42\nlapsed 1\n");
    try (NodeStore store = NodeStore.open(folder, false)) {
      ContainerProcess container = ContainerRecovery.adoptAll(store).get(0);

      assertThat(container.info().instance().endpoint())
          .isEqualTo(new Endpoint("h", Map.of("http", 20_001)));
      assertThat(container.finish().orElseThrow().message()).contains("lost touch");
    }
  }

  @Test
  void aProcessThatMerelyReusesAPidIsNeverSignalled() throws IOException {
    Process unrelated = new ProcessBuilder("sleep", "600").start();
    write("containers/c-1-2/container.json", CONTAINER);
    write(
        "containers/c-1-2/status",
        "supervisor %d\nprocess %d\n".formatted(unrelated.pid(), unrelated.pid()));
    try (NodeStore store = NodeStore.open(folder, false)) {
      ContainerProcess container = ContainerRecovery.adoptAll(store).get(0);
      container.recordStop(Exit.of(ExitCause.KILLED, 137, "was killed"));
      container.terminateMain();
      container.terminateOthers();
      assertThat(container.finish().orElseThrow().cause()).isEqualTo(ExitCause.NODE_LOST);
      // The process ends by this signal only if it has had no other signal.
      assertThat(unrelated.destroyForcibly().onExit().join().exitValue()).isEqualTo(137);
    } finally {
      unrelated.destroyForcibly();
    }
  }

  @Test
  void aLaunchThatNeverBeganIsSweptAway() throws IOException {
    write("containers/c-1-2/container.json", CONTAINER);
    write("containers/c-1-3/container.json", "");
    write("work/c-1-4/work/file", "");
    try (NodeStore store = NodeStore.open(folder, false)) {
      assertThat(ContainerRecovery.adoptAll(store)).isEmpty();
      assertThat(folder.resolve("work")).isEmptyDirectory();
    }
    assertThat(folder.resolve("containers")).isEmptyDirectory();
  }

  @Test
  void aLaterVersionIsRefusedAndLeftAlone() throws IOException {
    write("containers/c-1-2/container.json", "{\"version\":3}");
    try (NodeStore store = NodeStore.open(folder, false)) {
      assertThatThrownBy(() -> ContainerRecovery.adoptAll(store))
          .hasMessageContaining("has format version 3");
    }
    assertThat(folder.resolve("containers/c-1-2/container.json")).exists();
  }

  private void write(String name, String content) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    Files.writeString(folder.resolve(name), content);
  }
}
