package io.weft.nm.launch;

import static io.weft.nm.HostNeeds.IN_CI;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ContainerId;
import io.weft.nm.jvm.Jdks;
import io.weft.nm.sandbox.SandboxSettings;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.store.NodeFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Whether a test's containers get a sandbox. */
enum Sandboxing {
  WHERE_POSSIBLE,
  OFF;

  /** The source of a test class's parameter. CI runs the class both ways. */
  static final String MODES = "io.weft.nm.launch.Sandboxing#modes";

  static Stream<Sandboxing> modes() {
    return IN_CI ? Stream.of(values()) : Stream.of(WHERE_POSSIBLE);
  }

  /** Installs the spawner in {@code folder}, as a node does at its start. */
  Sandboxes install(NodeFolder folder) throws IOException {
    SandboxSettings settings =
        new SandboxSettings(this == OFF ? "it is off" : null, List.of(), List.of(), Map.of());
    Path settingsFile = Files.writeString(folder.root().resolve("nm.yaml"), "id: test");
    Sandboxes sandboxes =
        SandboxTrial.run(settings, settingsFile, folder, new Jdks(List.of(), List.of()));
    if (IN_CI && this != OFF) {
      assertThat(sandboxes.noSandbox()).as("what keeps CI from making sandboxes").isNull();
    }
    return sandboxes;
  }

  static Spawner.Place place(Sandboxes sandboxes, NodeFolder folder, ContainerId id)
      throws IOException {
    return new Spawner.Place(
        List.of(), sandboxes.prepare(Sandboxes.Needs.plain(id, null)), folder.workDir(id));
  }

  /** Whether the process that a container knows by this pid has ended and has been reaped. */
  static boolean isGone(NodeFolder folder, ContainerId id, long pid) throws IOException {
    Long init = SupervisorStatus.read(folder.status(id)).initPid();
    return init == null
        ? ProcessHandle.of(pid).isEmpty()
        : Files.notExists(Path.of("/proc/" + init + "/root/proc/" + pid));
  }
}
