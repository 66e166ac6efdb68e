package io.weft.nm.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.weft.agent.ExitEvidence;
import io.weft.agent.Leases;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Sizes;
import io.weft.api.TaskFiles;
import io.weft.nm.isolation.Cgroups;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.store.BootId;
import io.weft.nm.store.ContainerOwner;
import io.weft.nm.store.ContainerRecord;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.store.NodeStore;
import io.weft.protocol.Blob;
import io.weft.protocol.logs.LogStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real processes under the spawner's supervisors, with the test as their host. */
@ParameterizedClass
@MethodSource(Sandboxing.MODES)
class SupervisionTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final AppId APP = new AppId(1);
  private static final String TRAPS = "trap 'exit 0' TERM; sleep 600 & echo up; wait";

  private record FixedLease(Duration length, Duration remaining) implements Leases.Lease {}

  @TempDir Path root;
  private NodeStore store;
  @Parameter Sandboxing sandboxing;
  private NodeFolder folder;
  private Spawner spawner;
  private Sandboxes sandboxes;
  private ContainerId id = new ContainerId(1, 0);
  private ContainerProcess container;
  private CompletableFuture<?> supervised;
  private Leases.Lease lease;
  private String bootId = BootId.CURRENT;
  private TaskFiles files = TaskFiles.NONE;
  private byte[] input = new byte[0];

  @BeforeEach
  void open() throws IOException {
    store = NodeStore.open(root, false);
    folder = store.folder();
    spawner = new Spawner(folder, false);
    sandboxes = sandboxing.install(folder);
  }

  @AfterEach
  void close() throws IOException {
    spawner.close();
    store.close();
    ContainerRecovery.shutDown(root, Duration.ZERO);
  }

  @ParameterizedTest
  @ValueSource(strings = {TRAPS, "echo up; exec sleep 600", "sleep 600 & echo up; wait; exit 3"})
  void whatItsHostStopsIsInterruptedWhateverItsCode(String script) throws IOException {
    launch(script);
    awaitOutput("up");
    ProcessHandle supervisor = handle(status().supervisorPid());
    List<ProcessHandle> all = supervisor.descendants().toList();

    supervisor.destroy();
    all.forEach(ProcessHandle::destroy);

    assertThat(end().cause()).isEqualTo(ExitCause.NODE_LOST);
  }

  @Test
  void theHostMaySignalTheTaskBeforeTheSentinel() throws IOException {
    launch("echo up; exec sleep 600");
    ProcessHandle sentinel = handle(status().sentinelPid());

    handle(status().pid()).destroy();
    await().pollInterval(Duration.ofMillis(1)).until(() -> status().exitCode() != null);
    sentinel.destroy();

    assertThat(end().cause()).isEqualTo(ExitCause.NODE_LOST);
  }

  @Test
  void aSignalToTheSupervisorAloneChangesNothing() throws IOException {
    launch("until [ -e go ]; do sleep 0.01; done; exit 3");
    handle(status().supervisorPid()).destroy();
    Files.createFile(folder.workDir(id).resolve("go"));

    assertThat(end().message()).isEqualTo("exited with code 3");
  }

  @Test
  void aTaskWhoseSupervisorIsKilledHasNotFailed() throws IOException {
    launch("exec sleep 600");
    handle(status().supervisorPid()).destroyForcibly();

    assertThat(end().isClustersDoing()).isTrue();
  }

  @Test
  void anExitCountsOnlyOnceTheSupervisorHasLookedAtItsSentinel() throws IOException {
    launch("true");
    assertThat(supervised).succeedsWithin(TIMEOUT);
    Files.writeString(
        folder.status(id), Files.readString(folder.status(id)).replace("settled 1\n", ""));

    assertThat(end().cause()).isEqualTo(ExitCause.NODE_LOST);
  }

  @Test
  void aTaskThatSignalsItsOwnGroupIsNotInterrupted() throws IOException {
    launch("trap '' USR1 TERM; kill -USR1 0; kill -TERM 0; echo finished");
    assertThat(end().succeeded()).isTrue();
    awaitOutput("finished");

    launch("kill -TERM 0");
    assertThat(end().message()).isEqualTo("exited with code 143");
  }

  @Test
  void aStopThatComesAfterTheExitLeavesTheCode() throws IOException {
    launch("exit 143");
    await().pollInterval(Duration.ofMillis(1)).until(() -> status().exitCode() != null);

    container.recordStop(ExitEvidence.KILLED);
    container.terminateMain();
    container.kill();

    assertThat(end().message()).isEqualTo("exited with code 143");
  }

  @Test
  void aStopRightAfterTheStartIsNeverLost() throws IOException {
    for (int round = 0; round < 50; round++) {
      launch("exec sleep 600");
      handle(container.info().pid()).destroy();
      ProcessHandle.of(status().sentinelPid()).ifPresent(ProcessHandle::destroy);
      assertThat(supervised).succeedsWithin(TIMEOUT);
      assertThat(status().exitCode()).isEqualTo(143);
    }
  }

  @Test
  void theFirstLeaseCountsFromTheRenewalAndNotFromTheSpawn() throws IOException {
    lease = new FixedLease(Duration.ofHours(1), Duration.ofMillis(500));
    launch("sleep 600 & wait");
    await().atMost(TIMEOUT).until(() -> status().leaseLapsed() && !container.hasMembers());
    assertThat(end().message()).isEqualTo(ExitEvidence.LEASE_LAPSED.message());

    lease = new FixedLease(Duration.ofHours(1), Duration.ZERO);
    launch("touch ran");
    assertThat(end().message()).isEqualTo(ExitEvidence.LEASE_LAPSED.message());
    assertThat(folder.workDir(id)).isEmptyDirectory();
  }

  @Test
  void outputsThatWereLeftBeforeARebootAreNotTrusted() throws IOException {
    bootId = "an earlier boot";
    launch("true");
    assertThat(end().succeeded()).isTrue();

    files = new TaskFiles(List.of(), List.of("out"), null, null);
    launch("exit 3");
    assertThat(end().code()).isEqualTo(3);
    launch("touch out");
    assertThat(end().cause()).isEqualTo(ExitCause.NODE_LOST);
  }

  @Test
  void aContainerThatCannotBeAdoptedDoesNotBlockTheOthers() throws IOException {
    launch("true");
    end();
    Files.delete(folder.status(id));
    Files.createDirectory(folder.status(id));
    launch("exec sleep 600");

    assertThat(ContainerRecovery.adoptAll(store))
        .extracting(ContainerProcess::id)
        .containsExactly(id);
  }

  @Test
  void anInputLargerThanAPipeArrivesWholeAndLeavesNoProcessIfItIsNotRead() throws IOException {
    input = new byte[300_000];
    new Random(1).nextBytes(input);
    launch("cat");
    assertThat(end().succeeded()).isTrue();
    assertThat(log(LogStream.STDOUT)).hasBinaryContent(input);

    launch("exec sleep 600");
    ProcessHandle supervisor = handle(status().supervisorPid());
    int children = status().initPid() == null ? 3 : 4;
    // The helpers that make a sandbox and join it may not have been reaped yet.
    List<ProcessHandle> all =
        await("the sentinel, the writer, the task and any init")
            .atMost(TIMEOUT)
            .until(() -> supervisor.children().toList(), found -> found.size() == children);
    handle(status().pid()).destroyForcibly();
    await().atMost(TIMEOUT).until(() -> all.stream().noneMatch(ProcessHandle::isAlive));
  }

  private void launch(String script) throws IOException {
    id = new ContainerId(1, id.number() + 1);
    folder.createFor(id);
    ContainerOwner owner =
        new ContainerOwner(APP, "user", null, Map.of(), Map.of(), null, List.of(), null);
    ContainerRecord record =
        new ContainerRecord(
            NodeFolder.VERSION,
            owner,
            null,
            Cgroups.NONE,
            Sizes.GIB,
            0,
            bootId,
            null,
            null,
            files,
            null,
            null,
            null);
    Spawner.Program program =
        new Spawner.Program(
            List.of("sh", "-c", script), Map.of("PATH", System.getenv("PATH")), null, lease);
    Spawner.Streams streams =
        new Spawner.Streams(
            Path.of("/dev/null"),
            new Blob(input),
            null,
            log(LogStream.STDOUT),
            log(LogStream.STDERR));
    container = new ContainerProcess(folder, id, record, store.processes());
    supervised =
        container.launch(
            sandbox ->
                spawner.spawn(id, program, streams, Sandboxing.place(sandboxes, folder, id)));
  }

  private Exit end() throws IOException {
    assertThat(supervised).succeedsWithin(TIMEOUT);
    return container.finish().orElseThrow();
  }

  private void awaitOutput(String text) {
    await().atMost(TIMEOUT).untilAsserted(() -> assertThat(log(LogStream.STDOUT)).hasContent(text));
  }

  private Path log(LogStream stream) {
    return folder.log(APP, id, stream).path();
  }

  private SupervisorStatus status() throws IOException {
    return SupervisorStatus.read(folder.status(id));
  }

  private static ProcessHandle handle(long pid) {
    return ProcessHandle.of(pid).orElseThrow();
  }
}
