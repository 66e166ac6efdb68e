package io.weft.nm.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Vertx;
import io.weft.api.ContainerId;
import io.weft.api.ExitCause;
import io.weft.api.Stdin;
import io.weft.cluster.bus.ContextLoop;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.Blob;
import io.weft.protocol.StdinWrite;
import io.weft.protocol.StdinWrite.Next;
import io.weft.protocol.report.StdinReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A real task's input, through {@code stdin.pl}. */
@ParameterizedClass
@MethodSource(Sandboxing.MODES)
class StdinPipeTest {
  private static final ContainerId ID = ContainerId.parse("c-1-1").orElseThrow();
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** Prints "end" only if it sees the end of its input. */
  private static final String COPY = "cat && echo end";

  private final Vertx vertx = Vertx.vertx();
  @TempDir Path root;
  @Parameter Sandboxing sandboxing;
  private NodeFolder folder;
  private Spawner spawner;
  private Sandboxes sandboxes;
  private StdinPipe pipe;
  private CompletableFuture<Void> supervised;

  @AfterEach
  void end() throws IOException {
    vertx.close().await();
    if (spawner != null) {
      spawner.close();
      assertThat(status().errors()).isEmpty();
    }
  }

  @Test
  void repeatedAndOverlappingWritesCountOnceAndAGapIsNotTaken() throws IOException {
    start(Stdin.PIPE, COPY);

    assertThat(write(0, "abc", Next.MORE)).isEqualTo(new StdinReport(1, true, 3, 3));
    assertThat(write(0, "abc", Next.MORE).received()).isEqualTo(3);
    assertThat(write(0, "", Next.END)).isEqualTo(new StdinReport(1, true, 3, 3));
    assertThat(write(5, "fg", Next.END)).isEqualTo(new StdinReport(1, true, 3, 3));
    assertThat(write(1, "bcde", Next.END)).isEqualTo(new StdinReport(1, false, 5, 5));

    assertThat(output()).isEqualTo("abcdeend\n");
    assertThat(status().lostInput()).isEmpty();
  }

  @Test
  void aTaskThatEndsEarlyHasConsumedOnlyWhatItRead() throws IOException {
    start(Stdin.PIPE, "read line");

    assertThat(write(0, "one\ntwo\n", Next.END)).isEqualTo(new StdinReport(1, false, 8, 4));
  }

  @Test
  void aChildThatSurvivesTheStopSeesNoEndOfALostInput() throws Exception {
    start(
        Stdin.PIPE,
        "trap '' TERM; exec 3<&0; (echo $$; cat <&3 && echo end) & trap 'exit 0' TERM; wait");
    write(0, "", Next.MORE);
    await().atMost(TIMEOUT).until(() -> Files.size(root.resolve("out")) > 0);
    write(0, "part", Next.MORE);

    write(4, "", Next.LOST);

    assertThat(output()).endsWith("part");
    assertThat(status().lostInput().orElseThrow().cause()).isEqualTo(ExitCause.INPUT_LOST);
    ProcessHandle feeder = ProcessHandle.of(status().feederPid()).orElseThrow();
    assertThat(feeder.info().command()).isPresent();
    new ProcessBuilder("sh", "-c", "kill -KILL -" + status().pid()).start().waitFor();
    await().atMost(TIMEOUT).until(() -> feeder.info().command().isEmpty());
    assertThat(output()).endsWith("part");
  }

  @Test
  void theDeathOfTheFeederIsNoEndOfInput() throws IOException {
    start(Stdin.PIPE, COPY);
    write(0, "part", Next.MORE);

    ProcessHandle.of(status().feederPid()).orElseThrow().destroyForcibly();

    assertThat(output()).doesNotContain("end");
    assertThat(status().lostInput().orElseThrow().message()).contains("has died");
  }

  @Test
  void aTaskWhoseClientHasGoneIsStopped() throws IOException {
    start(Stdin.KEYBOARD, COPY);
    write(0, "part", Next.MORE);

    Files.delete(root.resolve("reader"));

    assertThat(output()).isEqualTo("part");
    assertThat(status().lostInput().orElseThrow().message()).contains("has gone");
  }

  @Test
  void aTaskGoesOnWithoutItsClientUntilItWaitsForInput() throws IOException {
    Assumptions.assumeTrue(Files.isWritable(Path.of("/proc/1/mem")), "needs root on Linux");
    start(Stdin.PIPE, "echo $(sleep 2.5; echo worked); " + COPY);

    Files.delete(root.resolve("reader"));

    assertThat(output()).isEqualTo("worked\n");
    assertThat(status().lostInput()).isPresent();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select.select([f], [], [], 2)",
        "p = select.poll(); p.register(f); p.poll(2000)",
        "p = select.epoll(); p.register(f); p.poll(2)"
      })
  void onlyAWaitThatIncludesTheInputStopsATask(String wait) throws IOException {
    Assumptions.assumeTrue(Files.isWritable(Path.of("/proc/1/mem")), "needs root on Linux");
    start(
        Stdin.PIPE,
        "python3 -uc 'import os, select\nfor f in os.pipe()[0], 0, 0: %s; print(f > 0)'"
            .formatted(wait));

    Files.delete(root.resolve("reader"));

    assertThat(output()).isEqualTo("True\n");
    assertThat(status().lostInput()).isPresent();
  }

  @Test
  void aTaskThatNeverReadsOutlastsALostInput() throws IOException {
    Assumptions.assumeTrue(Files.isWritable(Path.of("/proc/1/mem")), "needs root on Linux");
    start(Stdin.PIPE, "sleep 1.5; echo worked");

    write(0, "", Next.LOST);
    Files.delete(root.resolve("reader"));

    assertThat(output()).isEqualTo("worked\n");
    assertThat(status().lostInput()).isEmpty();
  }

  @Test
  void aKeyboardOnWhichNothingWasTypedBecomesAnEmptyInput() throws IOException {
    start(Stdin.KEYBOARD, COPY);

    Files.delete(root.resolve("reader"));

    assertThat(output()).isEqualTo("end\n");
    assertThat(status().lostInput()).isEmpty();
  }

  private void start(Stdin kind, String script) throws IOException {
    folder = NodeFolder.create(Files.createDirectory(root.resolve("node")), false);
    folder.createFor(ID);
    spawner = new Spawner(folder, false);
    sandboxes = sandboxing.install(folder);
    pipe = new StdinPipe(vertx, vertx.createSharedWorkerExecutor("test"), folder);
    Spawner.Feed feed =
        new Spawner.Feed(kind, Files.createDirectory(root.resolve("reader")), Duration.ofMillis(1));
    supervised =
        spawner.spawn(
            ID,
            new Spawner.Program(
                List.of("sh", "-c", script), Map.of("PATH", System.getenv("PATH")), null, null),
            new Spawner.Streams(
                Path.of("/dev/null"),
                new Blob(new byte[0]),
                feed,
                root.resolve("out"),
                root.resolve("err")),
            Sandboxing.place(sandboxes, folder, ID));
  }

  private StdinReport write(long offset, String text, Next next) {
    StdinWrite write = new StdinWrite(1, offset, new Blob(text.getBytes(UTF_8)), next);
    return new ContextLoop(vertx.getOrCreateContext()).call(() -> pipe.write(ID, write)).await();
  }

  private String output() throws IOException {
    assertThat(supervised).succeedsWithin(TIMEOUT);
    return Files.readString(root.resolve("out"));
  }

  private SupervisorStatus status() throws IOException {
    return SupervisorStatus.read(folder.status(ID));
  }
}
