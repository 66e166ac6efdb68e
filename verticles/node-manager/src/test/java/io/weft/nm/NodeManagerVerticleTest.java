package io.weft.nm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import io.vertx.junit5.VertxTestContext;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.FileRef;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.api.Usage;
import io.weft.cluster.bus.ControlBus;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.launch.ContainerRecovery;
import io.weft.nm.store.NodeStore;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Grant;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.SignedGrant;
import io.weft.protocol.logs.LogStream;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.protocol.transport.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The verticle with real processes, and the test as its ResourceManager. */
@ExtendWith(VertxExtension.class)
class NodeManagerVerticleTest {
  static {
    Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
  }

  private static final ClusterKey KEY = new ClusterKey(new byte[32]);
  private static final ContainerId ID = new ContainerId(5, 1);

  private final List<Frame.Join> joins = new CopyOnWriteArrayList<>();
  private final List<NodeEvent> events = new CopyOnWriteArrayList<>();
  private volatile String endedSession = "";
  private long ordersSent;
  private Path folder;
  private ControlBus bus;
  private NodeManagerSettings settings;
  private NodeStore store;
  private String deployment;

  @BeforeEach
  void deploy(Vertx vertx, @TempDir Path temporary, VertxTestContext test) throws IOException {
    folder = temporary;
    bus = new ControlBus(vertx, KEY);
    settings =
        NodeManagerSettings.read(
            Files.writeString(
                folder.resolve("nm.yaml"),
                "{id: a, dataDir: ., keyFile: unused, rack: r1, labels: [ssd, big], users: {runAs: '"
                    + System.getProperty("user.name")
                    + "'}, health: {minFreeDisk: 0}}"));
    store = NodeStore.open(folder, false);
    bus.serve(bus.addressOf(Transport.RESOURCE_MANAGER), this::actAsResourceManager)
        .compose(listening -> start(vertx))
        .onComplete(test.succeedingThenComplete());
  }

  private Future<String> start(Vertx vertx) {
    return vertx
        .deployVerticle(
            new NodeManagerVerticle(
                settings,
                bus,
                store,
                Isolation.polling("a test"),
                new NodeManagerVerticle.Extensions(List.of(), List.of())))
        .onSuccess(id -> deployment = id);
  }

  @AfterEach
  void stop(Vertx vertx) throws IOException {
    vertx.undeploy(deployment).await();
    store.close();
    ContainerRecovery.shutDown(folder, Duration.ZERO);
  }

  @Test
  void joinsWithItsSettingsAndItsHostsSize() {
    NodeProfile profile = joins.get(0).node();
    assertThat(List.of(profile.id(), profile.rack(), profile.labels()))
        .containsExactly("a", "r1", List.of("big", "ssd"));
    assertThat(profile.capacity().cpus()).isEqualTo(Runtime.getRuntime().availableProcessors());
    assertThat(profile.capacity().memoryBytes()).isGreaterThan(64 * Sizes.MIB);
  }

  /** Jobs hold the URLs of the node's shared folders. */
  @Test
  void aRestartKeepsItsUrlUnlessThePortIsTaken(Vertx vertx) throws IOException {
    String first = joins.get(0).node().url();
    vertx.undeploy(deployment).compose(stopped -> start(vertx)).await();
    assertThat(joins).hasSizeGreaterThan(1).allMatch(join -> join.node().url().equals(first));

    vertx.undeploy(deployment).await();
    try (ServerSocket taken =
        new ServerSocket(URI.create(first).getPort(), 1, InetAddress.getLoopbackAddress())) {
      start(vertx).await();
      assertThat(joins.get(joins.size() - 1).node().url())
          .doesNotEndWith(":" + taken.getLocalPort());
    }
  }

  @Test
  void aRepeatedStartRunsOnceAndForgettingLeavesOnlyTheLogs() {
    NodeOrder start = start(KEY, "a", "echo ran; exit 3");
    order(5, start, start).await();
    assertThat(awaitExit().code()).isEqualTo(3);
    assertThat(events).filteredOn(NodeEvent.Started.class::isInstance).hasSize(1);

    order(5, new NodeOrder.Forget(ID)).await();
    await().untilAsserted(() -> assertThat(folder.resolve("containers")).isEmptyDirectory());
    assertThat(stdout()).hasContent("ran");
  }

  @ParameterizedTest
  @CsvSource({"0, b", "1, a"})
  void aGrantForAnotherNodeOrUnderAnotherKeyStartsNothing(byte keyByte, String node) {
    byte[] secret = new byte[32];
    secret[0] = keyByte;
    order(5, start(new ClusterKey(secret), node, "true")).await();
    assertThat(awaitExit().message())
        .isEqualTo("could not start: its grant is not signed for this node");
    assertThat(folder.resolve("containers")).isEmptyDirectory();
  }

  @Test
  void anOrderOfAnOlderEpochIsRefused() {
    assertThatThrownBy(order(4, start(KEY, "a", "true"))::await)
        .hasMessageContaining("takes orders at epoch 5 only");
  }

  @Test
  void outputThatIsWrittenThroughDevStdoutOrJustBeforeTheEndIsKeptWhole() {
    order(
            5,
            start(
                KEY,
                "a",
                "sleep 600 & echo one; echo two >/dev/stdout; echo a >/dev/stderr; echo b >/dev/stderr; head -c 1000000 /dev/zero"))
        .await();
    Usage usage = awaitExit().usage();
    assertThat(List.of(usage.stdoutBytes(), usage.stderrBytes())).containsExactly(1_000_008L, 4L);
    assertThat(stdout()).content().startsWith("one\ntwo\n");
  }

  @Test
  void anExitSaysHowLongItsProcessRan() {
    order(5, start(KEY, "a", "sleep 0.3")).await();

    // A file's time is a little coarser than the clock.
    assertThat(awaitExit().usage().runMillis()).isGreaterThan(250);
  }

  @Test
  void aStopGivesTheProcessItsGrace() {
    order(5, start(KEY, "a", "trap 'echo bye; exit 0' TERM; echo up; while :; do sleep 1; done"))
        .await();
    await().untilAsserted(() -> assertThat(stdout()).hasContent("up"));
    order(5, new NodeOrder.Stop(ID, null)).await();
    assertThat(awaitExit().cause()).isEqualTo(ExitCause.KILLED);
    assertThat(stdout()).hasContent("up\nbye");
  }

  @Test
  void aBrokenSessionIsHealedByAJoinThatRepeatsAnUnforgottenExit() {
    order(5, start(KEY, "a", "exit 3")).await();
    Exit exit = awaitExit();
    endedSession = joins.get(0).session();
    await().untilAsserted(() -> assertThat(joins).hasSize(2));
    Frame status =
        bus.request(
                joins.get(1).node().busAddress(), new Frame.Probe(joins.get(1).session()), 30_000)
            .await();
    assertThat(((Frame.NodeStatus) status).containers()).endsWith(new NodeEvent.Ended(ID, exit));
  }

  @Test
  void logsAreServedOnlyWithTheClusterKeysSignature() throws Exception {
    Files.writeString(stdout(), "0123456789");
    HttpRequest.Builder request =
        HttpRequest.newBuilder(
            URI.create(
                joins.get(0).node().url() + "/c-5-1/stdout?app=app-1&offset=2&limit=3&printed=0"));
    HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    assertThat(http.send(request.build(), HttpResponse.BodyHandlers.ofString()).statusCode())
        .isEqualTo(401);
    request.header("Authorization", KEY.signText(ClusterKey.Purpose.CONTAINER_ACCESS, "c-5-1"));
    assertThat(http.send(request.build(), HttpResponse.BodyHandlers.ofString()).body())
        .isEqualTo("234");
  }

  @Test
  void anImageIsPulledOnlyOnceTheFilesAreThere() {
    Launch launch =
        Launch.ofImage(Image.of("127.0.0.1:1/a@sha256:" + "0".repeat(64)))
            .withFiles(
                List.of(
                    new FileRef(
                        "data",
                        "0".repeat(64),
                        false,
                        folder.resolve("missing").toUri().toString(),
                        false,
                        false)));
    order(5, start(KEY, "a", launch)).await();

    assertThat(awaitExit().message()).contains("cannot get");
    assertThat(events).noneMatch(NodeEvent.Pulling.class::isInstance);
  }

  private Future<Frame> actAsResourceManager(Frame frame) {
    if (frame instanceof Frame.Join join) {
      joins.add(join);
      return Future.succeededFuture(new Frame.Welcome(5, "http://127.0.0.1:1", 50, 10_000));
    }
    if (frame instanceof Frame.Deregister) {
      return Future.succeededFuture(new Frame.Ack());
    }
    Frame.Events batch = (Frame.Events) frame;
    events.addAll(batch.events());
    return batch.session().equals(endedSession)
        ? Future.failedFuture(Refusal.unavailable("ended"))
        : Future.succeededFuture(new Frame.Ack());
  }

  private Future<Frame> order(long epoch, NodeOrder... orders) {
    Frame batch = new Frame.Orders(epoch, joins.get(0).session(), ordersSent, List.of(orders));
    ordersSent += orders.length;
    return bus.request(joins.get(0).node().busAddress(), batch, 30_000);
  }

  private Path stdout() {
    return store.folder().log(new AppId(1), ID, LogStream.STDOUT).path();
  }

  private Exit awaitExit() {
    return await()
        .until(
            () -> events.stream().filter(NodeEvent.Ended.class::isInstance).findFirst(),
            Optional::isPresent)
        .map(ended -> ((NodeEvent.Ended) ended).exit())
        .orElseThrow();
  }

  private static NodeOrder start(ClusterKey key, String node, String script) {
    return start(key, node, Launch.of("sh", "-c", script));
  }

  private static NodeOrder start(ClusterKey key, String node, Launch launch) {
    Grant.Work work = new Grant.Command(new Task("t", 0, 1, 1), launch, "app-1", false);
    return new NodeOrder.Start(
        ID,
        SignedGrant.sign(
            new Grant(ID, new AppId(1), "owner", node, TaskSpec.DEFAULT_SIZE, work), key));
  }
}
