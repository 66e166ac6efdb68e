package io.weft.nm.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.WebSocketClient;
import io.weft.agent.Leases;
import io.weft.api.ContainerId;
import io.weft.api.Stdin;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.Account;
import io.weft.protocol.Blob;
import io.weft.protocol.exec.ExecFrame;
import io.weft.protocol.exec.ExecFrame.Type;
import io.weft.protocol.exec.ExecRequest;
import io.weft.protocol.exec.ExecSocket;
import io.weft.protocol.exec.TerminalSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sessions in a container of the real spawner, as the other end of the WebSocket meets them. */
@ParameterizedClass
@MethodSource(Sandboxing.MODES)
class ExecSessionTest {

  private static final ContainerId ID = new ContainerId(1, 1);
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final int PLENTY = 1 << 30;
  private static final ExecRequest.Terminal XTERM =
      new ExecRequest.Terminal("xterm", new TerminalSize(30, 100));

  private final Vertx vertx = Vertx.vertx();
  private final WebSocketClient webSockets = vertx.createWebSocketClient();
  private final List<ExecFrame> frames = new CopyOnWriteArrayList<>();
  @Parameter Sandboxing sandboxing;
  private NodeFolder folder;
  private Spawner spawner;
  private Sandboxes sandboxes;
  private CompletableFuture<Void> supervised;
  private HttpServer server;
  private ExecSocket client;
  private Account account;
  private Leases.Lease lease;
  private Spawner.Feed feed;
  @TempDir Path root;

  private record FixedLease(Duration length, Duration remaining) implements Leases.Lease {}

  @BeforeEach
  void install() throws IOException {
    folder = NodeFolder.create(root, false);
    folder.createFor(ID);
    spawner = new Spawner(folder, false);
    sandboxes = sandboxing.install(folder);
  }

  private void launch() throws IOException {
    Spawner.Program program =
        new Spawner.Program(
            List.of("sleep", "600"),
            Map.of("PATH", System.getenv("PATH"), "OWN", "väl ue", "SECRET", "s3cret"),
            account,
            lease,
            new Spawner.Exec(List.of(), List.of("s3cret"), false));
    Spawner.Streams streams =
        new Spawner.Streams(
            Path.of("/dev/null"),
            new Blob(new byte[0]),
            feed,
            root.resolve("out"),
            root.resolve("err"));
    supervised = spawner.spawn(ID, program, streams, Sandboxing.place(sandboxes, folder, ID));
    ContainerExec exec =
        new ContainerExec(
            vertx.createNetClient(), vertx.createSharedWorkerExecutor("test"), folder.stateDir(ID));
    server =
        vertx
            .createHttpServer(ExecSocket.limit(new HttpServerOptions()))
            .webSocketHandshakeHandler(
                request ->
                    exec.openSession()
                        .onSuccess(
                            session ->
                                request
                                    .accept()
                                    .onSuccess(
                                        socket -> session.serve(new ExecSocket(vertx, socket)))))
            .listen(0, "127.0.0.1")
            .await();
  }

  private ExecSocket connect() {
    return new ExecSocket(vertx, webSockets.connect(server.actualPort(), "127.0.0.1", "/").await());
  }

  @AfterEach
  void end() throws IOException {
    if (supervised != null) {
      endContainer();
      assertThat(SupervisorStatus.read(folder.status(ID)).errors()).isEmpty();
    }
    spawner.close();
    vertx.close().await();
  }

  @Test
  void theStreamsStayApartAndTheCommandHasTheContainersVariablesAndFolder() throws IOException {
    start("cat; echo \"$OWN\" >&2; pwd >&2; exit 7", null, PLENTY);
    type("a\r\n\0b");
    client.send(new ExecFrame(Type.STDIN_END, Buffer.buffer()));

    assertThat(exitCode()).isEqualTo(7);
    assertThat(text(Type.STDOUT)).isEqualTo("a\r\n\0b");
    assertThat(text(Type.STDERR)).isEqualTo("väl ue\n" + folder.workDir(ID) + "\n");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void outputThatOutlastsItsCommandWaitsForCreditAndComesBeforeTheCode(boolean onTerminal)
      throws IOException {
    start("echo $$ > new; mv new pid; printf %3000s end", onTerminal ? XTERM : null, 10);
    awaitGone(pidIn("pid"));
    await().atMost(TIMEOUT).until(() -> text(Type.STDOUT).length() >= 10);
    assertThat(text(Type.STDOUT)).hasSize(10);
    assertThat(text(Type.EXIT)).isEmpty();

    client.send(ExecFrame.credit(2990));

    assertThat(exitCode()).isZero();
    assertThat(text(Type.STDOUT)).hasSize(3000).endsWith("end");
  }

  @Test
  void aChildMayPrintJustAfterTheExitAndThenEvenOneInANewSessionIsKilled() throws IOException {
    start(
        "setsid sleep 600 & echo $! > pid; (while kill -0 $$; do :; done 2>&-; echo late) &",
        null,
        PLENTY);

    assertThat(exitCode()).isZero();
    assertThat(text(Type.STDOUT)).isEqualTo("late\n");
    assertThat(Sandboxing.isGone(folder, ID, pidIn("pid"))).isTrue();
  }

  @Test
  void aClientThatLeavesBehindUnreadInputHangsUpAndThenKills() throws IOException {
    start(
        "trap '> hung-up' HUP; echo $$ > new; mv new pid; while :; do sleep 600; done",
        null,
        PLENTY);
    long command = pidIn("pid");
    fill(32);

    client.abort();

    awaitGone(command);
    assertThat(folder.workDir(ID).resolve("hung-up")).exists();
  }

  @Test
  void inputBeyondItsCreditEndsTheSession() throws IOException {
    start("exec sleep 600", null, PLENTY);
    fill(40);

    await().atMost(TIMEOUT).until(() -> text(Type.ERROR).contains("more input than it had credit"));
  }

  @Test
  void theContainersEndKillsACommandThatIgnoresSignalsAndGivesNoCode() throws IOException {
    start("trap '' HUP TERM; echo last; echo $$ > new; mv new pid; exec sleep 600", null, 0);
    long command = pidIn("pid");

    endContainer();

    awaitGone(command);
    client.send(ExecFrame.credit(PLENTY));
    await().atMost(TIMEOUT).until(() -> text(Type.ERROR).equals("the container has ended"));
    assertThat(text(Type.STDOUT)).isEqualTo("last\n");
    assertThat(text(Type.EXIT)).isEmpty();
  }

  @Test
  void aTerminalHasItsTypeAndSizeAndPassesOnAResizeAndCtrlC() throws IOException {
    start(
        "trap 'stty size' WINCH; echo $TERM $(stty size </dev/tty); while :; do sleep 0.05; done",
        XTERM,
        PLENTY);
    await().atMost(TIMEOUT).until(() -> text(Type.STDOUT).equals("xterm 30 100\r\n"));

    client.send(ExecFrame.resize(new TerminalSize(50, 300)));
    await().atMost(TIMEOUT).until(() -> text(Type.STDOUT).endsWith("50 300\r\n"));
    type("\003");

    assertThat(exitCode()).isEqualTo(130);
  }

  @Test
  void theEndOfATerminalsInputReachesItsReaderAlsoInMidLine() throws IOException {
    start("echo count=$(wc -c)", XTERM, PLENTY);
    type("12345");
    client.send(new ExecFrame(Type.STDIN_END, Buffer.buffer()));

    assertThat(exitCode()).isZero();
    assertThat(text(Type.STDOUT)).endsWith("count=5\r\n");
  }

  @Test
  void anInputThatIsCutOffNeverLooksComplete() throws IOException {
    start("trap '' HUP; echo $$ > new; mv new pid; cat; > complete", null, PLENTY);
    long command = pidIn("pid");

    client.abort();

    awaitGone(command);
    assertThat(folder.workDir(ID).resolve("complete")).doesNotExist();
  }

  @Test
  void aChildHasTheSecondAfterAHangUpAlsoWhenItsParentHasEnded() throws IOException {
    start(
        """
        (trap 'while kill -0 $$; do :; done; sleep 0.2; > saved; exit' HUP
         sh -c 'echo $PPID' > new; mv new child; while :; do sleep 0.05; done) & wait""",
        null,
        PLENTY);
    long child = pidIn("child");

    client.abort();

    awaitGone(child);
    assertThat(folder.workDir(ID).resolve("saved")).exists();
  }

  @Test
  void aSlowReaderDoesNotKeepAChildPrintingAndGetsAllOfTheCommandsOwnOutput() throws IOException {
    start("yes >&2 & echo $! > new; mv new pid; printf %3000s end", null, 0);
    long child = pidIn("pid");
    client.send(ExecFrame.credit(4 << 20));

    awaitGone(child);

    client.send(ExecFrame.credit(PLENTY));
    assertThat(exitCode()).isZero();
    assertThat(text(Type.STDOUT)).hasSize(3000).endsWith("end");
  }

  @Test
  void aClientThatDoesNotReadDoesNotKeepATaskOnATerminalAlive() throws IOException {
    feed = new Spawner.Feed(Stdin.TERMINAL, root, TIMEOUT);
    start("echo unread; echo $$ > new; mv new pid; exec sleep 600", null, 0);
    pidIn("pid");
    ExecSocket console = connect();
    console.onFrame(
        frame -> {
          if (frame.type() == Type.EXIT) {
            console.abort();
          }
        });
    console.send(ExecFrame.start(new ExecRequest(List.of(), XTERM)));
    await()
        .atMost(TIMEOUT)
        .until(() -> SupervisorStatus.read(folder.status(ID)).feederPid() != null);

    endContainer();

    client.send(ExecFrame.credit(PLENTY));
    await().atMost(TIMEOUT).until(() -> text(Type.STDOUT).equals("unread\n"));
  }

  @Test
  void aLapsedLeaseKillsTheCommandAlsoWithoutCgroups() throws IOException {
    lease = new FixedLease(Duration.ofMillis(1), Duration.ofHours(1));
    start("trap '' HUP; echo $$ > new; mv new pid; exec sleep 600", null, PLENTY);
    long command = pidIn("pid");

    // This renews the lease, for its length of a millisecond.
    ProcessHandle.of(SupervisorStatus.read(folder.status(ID)).watchdogPid())
        .orElseThrow()
        .destroy();

    awaitGone(command);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theCommandHasTheContainersUserAndSecretAndOnlyItsOwnStreams(boolean onTerminal)
      throws IOException {
    assumeTrue(System.getProperty("user.name").equals("root"), "needs root");
    account = new Account("guest", 54321, 54322, List.of(54322, 54323));
    for (Path dir = folder.workDir(ID); dir.startsWith(root); dir = dir.getParent()) {
      Files.setPosixFilePermissions(dir, PosixFilePermissions.fromString("rwx--x--x"));
    }

    start(
        "id -u; id -ru; id -G; stat -Lc %u /dev/stdin; echo $SECRET; ls -1 /proc/$$/fd; exit",
        onTerminal ? XTERM : null, PLENTY);

    assertThat(exitCode()).isZero();
    assertThat(text(Type.STDOUT).lines())
        .containsExactly("54321", "54321", "54322 54323", "54321", "s3cret", "0", "1", "2");
  }

  private void start(String script, ExecRequest.Terminal terminal, int credit) throws IOException {
    launch();
    client = connect();
    client.onFrame(frames::add);
    client.send(ExecFrame.start(new ExecRequest(List.of("sh", "-c", script), terminal)));
    client.send(ExecFrame.credit(credit));
  }

  private void type(String text) {
    client.send(new ExecFrame(Type.STDIN, Buffer.buffer(text)));
  }

  private void fill(int fullFrames) {
    IntStream.range(0, fullFrames).forEach(each -> type("x".repeat(ExecFrame.MAX_PAYLOAD_BYTES)));
  }

  private String text(Type type) {
    Buffer all = Buffer.buffer();
    frames.stream()
        .filter(frame -> frame.type() == type)
        .forEach(frame -> all.appendBuffer(frame.payload()));
    return all.toString();
  }

  private int exitCode() {
    await().atMost(TIMEOUT).until(() -> !text(Type.EXIT).isEmpty());
    return frames.get(frames.size() - 1).payload().getUnsignedByte(0);
  }

  private long pidIn(String name) {
    Path file = folder.workDir(ID).resolve(name);
    return await()
        .atMost(TIMEOUT)
        .ignoreExceptions()
        .until(() -> Long.parseLong(Files.readString(file).strip()), pid -> pid > 0);
  }

  private void awaitGone(long pid) {
    await().atMost(TIMEOUT).until(() -> Sandboxing.isGone(folder, ID, pid));
  }

  private void endContainer() throws IOException {
    if (!supervised.isDone()) {
      ProcessHandle.of(SupervisorStatus.read(folder.status(ID)).pid())
          .ifPresent(ProcessHandle::destroyForcibly);
    }
    assertThat(supervised).succeedsWithin(TIMEOUT);
  }
}
