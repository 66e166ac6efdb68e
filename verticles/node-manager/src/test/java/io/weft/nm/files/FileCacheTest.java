package io.weft.nm.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.junit5.VertxExtension;
import io.weft.api.ContainerId;
import io.weft.cluster.bus.ContextLoop;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FileOwners;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(VertxExtension.class)
class FileCacheTest {
  private static final long BYTES = 10_000;

  private final List<String> made = new CopyOnWriteArrayList<>();
  private ContextLoop loop;
  private WorkerExecutor workers;
  private FileCache cache;
  @TempDir Path folder;

  @BeforeEach
  void open(Vertx vertx) throws IOException {
    loop = new ContextLoop(vertx.getOrCreateContext());
    workers = vertx.createSharedWorkerExecutor("test");
    reopen();
  }

  @Test
  void theLeastRecentlyUsedGoesButNoneThatIsInUse() throws IOException {
    Promise<Void> inUse = Promise.promise();
    Future<Void> slow = use("a", inUse.future());
    Stream.of("b", "a", "c", "d", "a", "d", "b")
        .forEach(key -> use(key, Future.succeededFuture()).await());
    loop.execute(inUse::complete);
    slow.await();

    assertThat(made).containsExactlyInAnyOrder("a", "b", "c", "d", "b");
    await().untilAsserted(() -> assertThat(Disk.list(folder)).hasSize(2));
  }

  @Test
  void theNextNodeManagerKeepsTheFilesAndDropsWhatWasUnfinished() throws IOException {
    use("a", Future.succeededFuture()).await();
    Files.writeString(folder.resolve("b." + UUID.randomUUID() + ".draft"), "half");
    Files.createDirectory(folder.resolve("c-unpacked." + UUID.randomUUID()));
    reopen();
    use("a", Future.succeededFuture()).await();

    assertThat(made).containsExactly("a");
    assertThat(Disk.list(folder)).hasSize(1);
  }

  @Test
  void theOwnerWhoHoldsTheMostLosesFirst() {
    Stream.of("ann-1", "bob-1", "bob-2", "bob-3", "ann-1")
        .forEach(key -> use(key, Future.succeededFuture()).await());

    assertThat(made).containsExactly("ann-1", "bob-1", "bob-2", "bob-3");
  }

  @Test
  void aFileThatWasCutOrWhoseFolderHasGoneIsMadeAgain() throws IOException {
    use("a", Future.succeededFuture()).await();
    Files.write(Disk.list(folder).get(0), new byte[1]);
    use("a", Future.succeededFuture()).await();
    await().untilAsserted(() -> assertThat(Disk.list(folder)).hasSize(1));
    Disk.deleteTree(folder);
    use("a", Future.succeededFuture()).await();

    assertThat(made).containsExactly("a", "a", "a");
  }

  @Test
  void aFolderThatLosesAFileWhileItIsUsedIsMadeAgain() {
    Function<Path, Future<?>> maker =
        draft ->
            workers.executeBlocking(
                () -> {
                  made.add("tree");
                  return Files.createFile(Files.createDirectory(draft).resolve("part"));
                });
    Function<Path, Future<List<Path>>> listing =
        tree ->
            workers.executeBlocking(
                () -> {
                  if (made.size() == 1) {
                    Files.delete(tree.resolve("part"));
                  }
                  return Disk.list(tree);
                });

    assertThat(loop.call(() -> cache.use("tree", maker, listing)).await()).hasSize(1);
  }

  @Test
  void aHeldImageOutlastsEveryTrimAndARestart() throws IOException {
    Path image = hold(1, "a");
    trim();
    assertThat(image).exists();

    reopen();
    cache.adopt(new ContainerId(1, 1), "a" + FileCache.SEALED);
    trim();
    assertThat(hold(2, "a")).isEqualTo(image);
    release(1);
    trim();
    assertThat(image).exists();

    release(2);
    trim();
    assertThat(folder).isEmptyDirectory();
    assertThat(made).containsExactly("a");
  }

  @Test
  void anImageCountsWithTheSizeInItsSeal() throws IOException {
    List<Path> images = List.of(hold(1, "a"), hold(2, "b"), hold(3, "c"));
    reopen();
    cache.adopt(new ContainerId(1, 2), "b" + FileCache.SEALED);
    release(2);

    await().untilAsserted(() -> assertThat(Disk.list(folder)).hasSize(2).contains(images.get(1)));
  }

  @Test
  void anImageThatHasLostItsTreeIsMadeAgain() throws IOException {
    Disk.deleteTree(hold(1, "a").resolve("tree"));

    assertThat(hold(2, "a").resolve("tree")).exists();
  }

  @Test
  void anImageThatCannotBeCheckedIsKept() throws IOException {
    Path image = hold(1, "a");
    Path seal = image.resolve("size");
    Path aside = Files.move(seal, image.resolve("aside"));
    Files.createSymbolicLink(seal, seal);
    assertThatThrownBy(() -> hold(2, "a")).hasMessageContaining("symbolic links");
    Files.move(aside, seal, StandardCopyOption.REPLACE_EXISTING);

    assertThat(hold(3, "a")).isEqualTo(image);
  }

  @Test
  void aChangedImageStaysUntilItsLastReleaseEvenAcrossARestart() throws IOException {
    Path changed = hold(1, "a");
    Files.createFile(changed.resolve("stray"));
    Path fresh = hold(2, "a");
    trim();
    assertThat(changed).exists().isNotEqualTo(fresh);

    reopen();
    cache.adopt(new ContainerId(1, 1), "a" + FileCache.SEALED);
    assertThat(hold(3, "a")).isEqualTo(fresh);
    trim();
    assertThat(changed.resolve("tree/file")).exists();

    release(1);
    await().untilAsserted(() -> assertThat(Disk.list(folder)).containsExactly(fresh));
  }

  private Path hold(int container, String name) {
    Function<Path, Future<?>> maker =
        draft ->
            workers.executeBlocking(
                () -> {
                  made.add(name);
                  Path tree = Files.createDirectories(draft.resolve("tree"));
                  Files.createFile(tree.resolve("file"));
                  FileOwners.permit(tree, "r-xr-xr-x");
                  return Files.writeString(draft.resolve("size"), Long.toString(BYTES));
                });
    ContainerId holder = new ContainerId(1, container);
    return loop.call(
            () -> cache.hold(holder, name + FileCache.SEALED, maker, Future::succeededFuture))
        .await();
  }

  private void release(int container) {
    loop.execute(() -> cache.release(new ContainerId(1, container)));
  }

  private void trim() {
    loop.call(() -> cache.trimTo(0)).await();
  }

  private void reopen() throws IOException {
    cache = new FileCache(folder, 2 * BYTES, workers);
    cache.load();
  }

  private Future<Void> use(String key, Future<Void> action) {
    return loop.call(
        () ->
            cache.use(
                key,
                draft ->
                    workers.executeBlocking(
                        () -> {
                          made.add(key);
                          return Files.size(Files.write(draft, new byte[(int) BYTES]));
                        }),
                cached -> action));
  }
}
