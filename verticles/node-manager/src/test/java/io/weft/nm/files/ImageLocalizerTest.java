package io.weft.nm.files;

import static io.weft.nm.images.MockRegistry.PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.junit5.VertxExtension;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.cluster.bus.ContextLoop;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.host.FileOwners;
import io.weft.nm.images.Layer;
import io.weft.nm.images.LocalImage;
import io.weft.nm.images.MockRegistry;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.users.Account;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Grant;
import io.weft.protocol.Pin;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Containers that share images, with the real tools, and the test as the ResourceManager. */
@ExtendWith(VertxExtension.class)
class ImageLocalizerTest {
  private static final String LOOKUPS = "HEAD /v2/app/manifests/latest";

  private final Layer layer = new Layer().file("a", "first");
  private final Map<String, Pin> pins = new ConcurrentHashMap<>();
  private final List<NodeEvent> events = new CopyOnWriteArrayList<>();
  private final List<Integer> stopped = new CopyOnWriteArrayList<>();
  private MockRegistry registry;
  private ContextLoop loop;
  private ImageLocalizer images;
  @TempDir Path folder;

  @BeforeAll
  static void needsTools() {
    MockRegistry.assumeTools();
  }

  @BeforeEach
  void open(Vertx vertx) throws IOException {
    registry = new MockRegistry(vertx, "127.0.0.1");
    loop = new ContextLoop(vertx.getOrCreateContext());
    startNode(vertx);
  }

  @AfterEach
  void close() {
    registry.close();
  }

  @Test
  void aJobKeepsItsDigestAndTheNextJobGetsTheNewOne(Vertx vertx) throws IOException {
    String first = registry.push(layer);
    Image tag = registry.image("");
    Future.all(localize(10, "ann", tag), localize(11, "ann", tag)).await();
    assertThat(List.of(registry.count(LOOKUPS), registry.count(MockRegistry.lineFor(layer))))
        .containsOnly(1L);

    registry.push(new Layer().file("a", "second"));
    assertThat(localize(20, "ann", tag).await().root().resolve("a")).hasContent("second");

    // Neither a pinned tag nor a digest needs the registry, even after a restart.
    startNode(vertx);
    registry.calls.clear();
    LocalImage pinned = localize(12, "ann", tag).await();
    assertThat(pinned.root().resolve("a")).hasContent("first");
    assertThat(localize(30, "ann", registry.image("@" + first)).await()).isEqualTo(pinned);
    assertThat(registry.calls).isEmpty();
  }

  @Test
  void eachNewJobCostsOneRequestOnAKeptConnection() {
    registry.push(layer);
    registry.login = MockRegistry.Login.TOKEN;
    Image tag = registry.image("").withLogin("ann", PASSWORD);
    localize(10, "ann", tag).await();
    registry.calls.clear();
    localize(20, "ann", tag).await();
    localize(30, "ann", tag).await();
    assertThat(registry.calls)
        .extracting(MockRegistry.Call::line)
        .containsExactly(LOOKUPS, LOOKUPS);
    assertThat(Set.copyOf(registry.calls)).hasSize(1);

    registry.token++;
    registry.calls.clear();
    localize(40, "ann", tag).await();
    assertThat(registry.calls)
        .extracting(MockRegistry.Call::line)
        .containsExactly(LOOKUPS, "GET /token", LOOKUPS);

    registry.on(LOOKUPS, call -> call.connection().close());
    localize(50, "ann", tag).await();
    assertThat(registry.count("GET /v2/app/manifests/latest")).isOne();
  }

  @Test
  void aWrongPasswordFailsOnlyItsOwnContainerAndNoUserGetsAnothersTree() {
    Image image = registry.image("@" + registry.push(layer));
    registry.login = MockRegistry.Login.BASIC;
    Future<LocalImage> wrong = localize(10, "ann", image.withLogin("ann", "wrong"));
    Future<LocalImage> right = localize(20, "ann", image.withLogin("ann", PASSWORD));

    assertThat(right.await().root()).isDirectory();
    for (Future<LocalImage> refused : List.of(wrong, localize(30, "bob", image))) {
      assertThatThrownBy(refused::await)
          .hasMessageStartingWith("cannot pull " + image + ": the registry refuses access")
          .matches(cause -> LaunchFailure.exitFor(cause).isImageRefused());
    }
  }

  @Test
  void aCachedImageIsOnlyForItsSourceAndForLoginsThatTheRegistryAccepts(Vertx vertx) {
    String digest = "@" + registry.push(layer);
    Image image = registry.image(digest);
    registry.login = MockRegistry.Login.BASIC;
    localize(10, "ann", image.withLogin("ann", PASSWORD)).await();

    assertThatThrownBy(localize(20, "ann", image)::await).hasMessageContaining("refuses access");
    assertThatThrownBy(localize(30, "ann", image.withLogin("ann", "wrong"))::await)
        .hasMessageContaining("refuses access");
    try (MockRegistry other = new MockRegistry(vertx, "127.0.0.1")) {
      assertThatThrownBy(localize(40, "ann", other.image(digest).withLogin("ann", PASSWORD))::await)
          .hasMessageContaining("no such image");
    }

    registry.login = MockRegistry.Login.NONE;
    registry.calls.clear();
    localize(50, "ann", image.withLogin("ann", "renewed")).await();
    localize(60, "ann", image.withLogin("ann", "renewed")).await();
    localize(70, "ann", image.withLogin("ann", PASSWORD)).await();
    assertThat(registry.count("GET /v2/app/")).isOne();
  }

  @Test
  void onlyAContainerWithOtherProxyVariablesTriesAFailedPullAgain() {
    Image image = registry.image("@" + registry.push(layer));
    String manifests = "GET /v2/app/manifests";
    List<HttpServerRequest> held = new CopyOnWriteArrayList<>();
    registry.on(manifests, held::add);
    Launch launch = Launch.of("true").withImage(image);
    localize(10, "ann", null, launch);
    Future<LocalImage> alike = localize(20, "ann", null, launch.withEnv(Map.of("A", "b")));
    Future<LocalImage> other =
        localize(30, "ann", null, launch.withEnv(Map.of("all_proxy", "ann:pw@127.0.0.1:1")));
    await().until(() -> !held.isEmpty());
    registry.mend();
    held.get(0).response().setStatusCode(403).end();

    assertThatThrownBy(alike::await).hasMessageContaining("refuses access");
    assertThat(other.await().root()).isDirectory();
  }

  @Test
  void aPullGoesOnWhileAnyContainerWantsIt() {
    Image image = registry.image("@" + registry.push(layer));
    List<HttpServerRequest> held = new CopyOnWriteArrayList<>();
    registry.on(MockRegistry.lineFor(layer), held::add);
    localize(10, "ann", image);
    Future<LocalImage> second = localize(20, "ann", image);
    await().until(() -> !held.isEmpty());
    assertThat(List.of(drafts(10).size(), drafts(20).size())).containsExactly(1, 0);

    stopped.add(10);
    await()
        .until(
            () ->
                events.stream()
                    .anyMatch(
                        event ->
                            event instanceof NodeEvent.Pulling pulling
                                && pulling.container().equals(id(20))
                                && pulling.totalBytes() == layer.gzip().length));
    assertThat(List.of(drafts(10).size(), drafts(20).size())).containsExactly(0, 1);
    registry.serve(held.get(0));

    assertThat(second.await().root().resolve("a")).hasContent("first");
    assertThat(held).hasSize(1);
  }

  @Test
  void anotherAccountGetsATreeOfItsOwn() throws IOException {
    Assumptions.assumeTrue(FileOwners.isRoot(), "needs root");
    Image image = registry.image("@" + registry.push(layer));
    for (int uid : List.of(54_321, 54_322)) {
      Account account = new Account("ann", uid, uid, List.of(uid));
      assertThat(FileOwners.uidOf(localize(uid, "ann", account, image).await().root()))
          .isEqualTo(uid);
    }
  }

  private void startNode(Vertx vertx) throws IOException {
    WorkerExecutor workers = vertx.createSharedWorkerExecutor("test");
    FileCache cache = new FileCache(folder, Sizes.GIB, workers);
    cache.load();
    Downloads downloads =
        new Downloads(
            vertx,
            new BlobClient(new ControlBus(vertx, new ClusterKey(new byte[32]))),
            new Sources(Sizes.MIB, (url, user, sockets) -> InputStream.nullInputStream(), List::of),
            this::actAsResourceManager);
    images = new ImageLocalizer(vertx, workers, cache, downloads, events::add);
  }

  private Future<Frame> actAsResourceManager(Frame frame) {
    Frame.PinSource question = (Frame.PinSource) frame;
    String key = question.container().epoch() + question.source();
    return Future.succeededFuture(
        new Frame.Pinned(pins.computeIfAbsent(key, first -> question.found())));
  }

  private Future<LocalImage> localize(int container, String user, Image image) {
    return localize(container, user, null, image);
  }

  /** Containers 10 to 19 belong to one job, 20 to 29 to the next, and so on. */
  private Future<LocalImage> localize(
      int container, String user, @Nullable Account account, Image image) {
    return localize(container, user, account, Launch.of("true").withImage(image));
  }

  private Future<LocalImage> localize(
      int container, String user, @Nullable Account account, Launch launch) {
    Grant.Work work = new Grant.Command(new Task("t", 0, 1, 1), launch, "job", false);
    Grant grant =
        new Grant(id(container), new AppId(container / 10), user, "a", TaskSpec.DEFAULT_SIZE, work);
    Localizer.Request request =
        new Localizer.Request(grant, launch, "", account, () -> !stopped.contains(container));
    return loop.call(() -> images.localize(request, launch.image()));
  }

  private List<Path> drafts(int container) {
    return loop.call(() -> Future.succeededFuture(images.draftsFor(id(container)))).await();
  }

  private static ContainerId id(int container) {
    return new ContainerId(container / 10, container);
  }
}
