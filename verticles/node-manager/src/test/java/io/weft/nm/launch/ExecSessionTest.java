package io.weft.nm.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.WebSocketClient;
import io.weft.api.ContainerId;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.exec.ExecFrame;
import io.weft.protocol.exec.ExecFrame.Type;
import io.weft.protocol.exec.ExecRequest;
import io.weft.protocol.exec.ExecSocket;
import io.weft.protocol.exec.TerminalSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sessions in a container of the real spawner, as the other end of the WebSocket meets them. */
class ExecSessionTest {

  private static final ContainerId ID = new ContainerId(1, 1);
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final int PLENTY = 1 << 30;
  private static final ExecRequest.Terminal XTERM =
      new ExecRequest.Terminal("xterm", new TerminalSize(30, 100));

  private final Vertx vertx = Vertx.vertx();
  private final WebSocketClient webSockets = vertx.createWebSocketClient();
  private final List<ExecFrame> frames = new CopyOnWriteArrayList<>();
  private NodeFolder folder;
  private Spawner spawner;
  private CompletableFuture<Void> supervised;
  private ExecSocket client;

  @BeforeEach
  void connect(@TempDir Path root) throws IOException {
    folder = NodeFolder.create(root, false);
    folder.createFor(ID);
    spawner = new Spawner(folder, false);
    spawner.install();
    Spawner.Program program =
        new Spawner.Program(
            List.of("sleep", "600"),
            Map.of("PATH", System.getenv("PATH"), "OWN", "väl ue"),
            null,
            null,
            Spawner.Exec.WITHOUT_CHECK);
    Spawner.Streams streams =
        new Spawner.Streams(Path.of("/dev/null"), root.resolve("out"), root.resolve("err"));
    supervised = spawner.spawn(ID, program, streams, List.of());
    ContainerExec exec =
        new ContainerExec(
            vertx.createNetClient(),
            vertx.createSharedWorkerExecutor("test"),
            folder.containerDir(ID));
    HttpServer server =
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
    client =
        new ExecSocket(vertx, webSockets.connect(server.actualPort(), "127.0.0.1", "/").await());
    client.onFrame(frames::add);
  }

  @AfterEach
  void end() throws IOException {
    endContainer();
    assertThat(SupervisorStatus.read(folder.status(ID)).errors()).isEmpty();
    spawner.close();
    vertx.close().await();
  }

  @Test
  void theStreamsStayApartAndTheCommandHasTheContainersVariablesAndFolder() {
    start("cat; echo \"$OWN\" >&2; pwd >&2; exit 7", null, PLENTY);
    type("a\r\n\0b");
    client.send(new ExecFrame(Type.STDIN_END, Buffer.buffer()));

    assertThat(exitCode()).isEqualTo(7);
    assertThat(text(Type.STDOUT)).isEqualTo("a\r\n\0b");
    assertThat(text(Type.STDERR)).isEqualTo("väl ue\n" + folder.workDir(ID) + "\n");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void outputThatOutlastsItsCommandWaitsForCreditAndComesBeforeTheCode(boolean onTerminal) {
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
  void aChildMayPrintJustAfterTheExitAndThenEvenOneInANewSessionIsKilled() {
    start(
        "setsid sleep 600 & echo $! > pid; (while kill -0 $$; do :; done 2>&-; echo late) &",
        null,
        PLENTY);

    assertThat(exitCode()).isZero();
    assertThat(text(Type.STDOUT)).isEqualTo("late\n");
    assertThat(ProcessHandle.of(pidIn("pid"))).isEmpty();
  }

  @Test
  void aClientThatLeavesBehindUnreadInputHangsUpAndThenKills() {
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
  void inputBeyondItsCreditEndsTheSession() {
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
  void aTerminalHasItsTypeAndSizeAndPassesOnAResizeAndCtrlC() {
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
  void theEndOfATerminalsInputReachesItsReaderAlsoInMidLine() {
    start("echo count=$(wc -c)", XTERM, PLENTY);
    type("12345");
    client.send(new ExecFrame(Type.STDIN_END, Buffer.buffer()));

    assertThat(exitCode()).isZero();
    assertThat(text(Type.STDOUT)).endsWith("count=5\r\n");
  }

  private void start(String script, ExecRequest.Terminal terminal, int credit) {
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

  private static void awaitGone(long pid) {
    await().atMost(TIMEOUT).until(() -> ProcessHandle.of(pid).isEmpty());
  }

  private void endContainer() throws IOException {
    if (!supervised.isDone()) {
      ProcessHandle.of(SupervisorStatus.read(folder.status(ID)).pid())
          .ifPresent(ProcessHandle::destroyForcibly);
    }
    assertThat(supervised).succeedsWithin(TIMEOUT);
  }
}
