package io.weft.nm.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.ContainerId;
import io.weft.cluster.bus.ContextLoop;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.store.NodeFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Commands in a container of the real spawner, whose folder is too long for a socket's path. */
@ParameterizedClass
@MethodSource(Sandboxing.MODES)
class ContainerExecTest {
  private static final ContainerId ID = new ContainerId(1, 1);
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final String SECRET = "s3cret-".repeat(3000);

  private final Vertx vertx = Vertx.vertx();
  private final Context context = vertx.getOrCreateContext();
  @Parameter Sandboxing sandboxing;
  private NodeFolder folder;
  private Spawner spawner;
  private Sandboxes sandboxes;
  private CompletableFuture<Void> supervised;
  private ContainerExec exec;

  @BeforeEach
  void launch(@TempDir Path root) throws IOException {
    folder = NodeFolder.create(Files.createDirectory(root.resolve("long".repeat(30))), false);
    folder.createFor(ID);
    spawner = new Spawner(folder, false);
    sandboxes = sandboxing.install(folder);
    Spawner.Program program =
        new Spawner.Program(
            List.of("sh", "-c", "exec sleep 600 >&- 2>&-"),
            Map.of("PATH", System.getenv("PATH"), "SECRET", SECRET),
            null,
            null,
            new Spawner.Exec(List.of("./check"), List.of(SECRET), false));
    Spawner.Streams streams =
        new Spawner.Streams(Path.of("/dev/null"), root.resolve("out"), root.resolve("err"));
    supervised = spawner.spawn(ID, program, streams, Sandboxing.place(sandboxes, folder, ID));
    exec =
        new ContainerExec(
            vertx.createNetClient(), vertx.createSharedWorkerExecutor("test"), folder.stateDir(ID));
  }

  @AfterEach
  void end() throws IOException {
    ProcessHandle.of(SupervisorStatus.read(folder.status(ID)).pid())
        .orElseThrow()
        .destroyForcibly();
    assertThat(supervised).succeedsWithin(TIMEOUT);
    assertThat(SupervisorStatus.read(folder.status(ID)).errors()).isEmpty();
    spawner.close();
    vertx.close().await();
  }

  @Test
  void aSecretThatComesInPiecesAndIsLongerThanTheKeptOutputIsHidden() throws IOException {
    ContainerExec.Result result =
        run("seq 100000; echo \"$SECRET\" | dd bs=100 2>/dev/null; echo é >&2; exit 3").await();

    assertThat(result.code()).isEqualTo(3);
    assertThat(result.output()).endsWith("100000\n<hidden>\né\n").hasSizeLessThan(5000);
  }

  @Test
  void aMissingProgramIsNamed() {
    ContainerExec.Result result =
        new ContextLoop(context).call(() -> exec.runCheck(TIMEOUT)).await();

    assertThat(result.code()).isEqualTo(127);
    assertThat(result.output()).contains("cannot run ./check");
  }

  @Test
  void closingKillsACommandThatStillRuns() throws IOException {
    Future<ContainerExec.Result> running = run("echo $$ > new; mv new pid; exec sleep 600");
    Path pid = folder.workDir(ID).resolve("pid");
    await().atMost(TIMEOUT).until(() -> Files.exists(pid));
    long command = Long.parseLong(Files.readString(pid).strip());
    assertThat(Sandboxing.isGone(folder, ID, command)).isFalse();

    context.runOnContext(now -> exec.close());

    await()
        .atMost(TIMEOUT.dividedBy(3))
        .until(() -> running.failed() && Sandboxing.isGone(folder, ID, command));
  }

  private Future<ContainerExec.Result> run(String script) throws IOException {
    Path check = Files.writeString(folder.workDir(ID).resolve("check"), "#!/bin/sh\n" + script);
    assertThat(check.toFile().setExecutable(true)).isTrue();
    return new ContextLoop(context).call(() -> exec.runCheck(TIMEOUT));
  }
}
