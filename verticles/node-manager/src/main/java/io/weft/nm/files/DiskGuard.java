package io.weft.nm.files;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Sizes;
import io.weft.cluster.host.DiskTask;
import io.weft.nm.services.NodeServices;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.NodeEvent;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps containers from filling the node's disk. Once too little is free, the guard empties the
 * cache. If that is not enough, the guard finds the user who holds the most. It stops that user's
 * largest container or largest app with data here, and then checks again. Use it on the node's
 * context.
 */
public final class DiskGuard {
  private static final Logger LOG = LoggerFactory.getLogger(DiskGuard.class);

  /** The next check comes before a writer this fast could have used up the spare room. */
  private static final long FASTEST_BYTES_PER_MILLI = 4 * Sizes.MIB;

  private static final long SHORTEST_PAUSE_MILLIS = 25;
  private static final long LONGEST_PAUSE_MILLIS = 2000;
  private static final long PAUSE_AFTER_MEASURING_MILLIS = 500;

  /** What the guard needs in order to measure and stop a container. */
  public interface Stoppable {
    /** This blocks, and any thread may call it. */
    List<ProcessHandle> processes() throws IOException;

    /**
     * Kills the container at once. A container that has already ended gives up the files that it
     * has not uploaded yet.
     */
    void evict(Exit verdict);
  }

  public record Container(ContainerId id, AppId app, String user, Stoppable driver) {}

  /**
   * A stop frees nothing of a volume, and only keeps it from growing. So a container counts with
   * what its volumes have grown by since the disk last had room.
   */
  public interface Volumes {
    /** The folders of a container's volumes, each with its size when the disk last had room. */
    Map<Path, Long> sizesBeforeShortage(ContainerId container);
  }

  /** The other parts of the node that keep files on the disk. */
  public record Stores(
      FileCache cache,
      Localizer localizer,
      ImageLocalizer images,
      NodeServices services,
      Volumes volumes) {}

  /**
   * A container that takes room. If {@code container} is null, the holder is the data that node
   * services keep for the app.
   */
  record Holder(String user, AppId app, @Nullable Container container) {}

  record HolderUsage(Holder holder, long bytes) {
    String user() {
      return holder.user();
    }
  }

  private record HolderPaths(Holder holder, List<Path> paths, Map<Path, Long> uncounted) {}

  private final NavigableMap<ContainerId, Container> containers = new TreeMap<>();
  private final Vertx vertx;
  private final WorkerExecutor worker;
  private final PerUserWorkers removers;
  private final NodeFolder folder;
  private final long minFreeBytes;
  private final Stores stores;
  private final Consumer<NodeEvent> reporter;
  private final String node;

  /**
   * The logs of a stopped container remain for a moment, and must not cause another container to be
   * stopped.
   */
  private @Nullable Container lastStopped;

  private boolean scheduled;

  public DiskGuard(
      Vertx vertx,
      String node,
      NodeFolder folder,
      long minFreeBytes,
      Stores stores,
      Consumer<NodeEvent> reporter) {
    this.vertx = vertx;
    this.worker = vertx.createSharedWorkerExecutor("weft-disk-" + node, 1, 10, TimeUnit.MINUTES);
    this.removers = new PerUserWorkers(vertx, "weft-removals", 2);
    this.folder = folder;
    this.minFreeBytes = minFreeBytes;
    this.stores = stores;
    this.reporter = reporter;
    this.node = node;
  }

  /**
   * Checks the disk even without containers, since node services may keep data from before the
   * node's start.
   */
  public void start() {
    scheduleCheck(SHORTEST_PAUSE_MILLIS);
  }

  public void watch(Container container) {
    containers.put(container.id(), container);
    scheduleCheck(SHORTEST_PAUSE_MILLIS);
  }

  /** Removes a container's files, which may be millions, on its own user's threads. */
  public Future<Void> remove(ContainerId id, DiskTask removal) {
    Container container = containers.get(id);
    return removers
        .run(container == null ? "" : container.user(), removal)
        .andThen(done -> containers.remove(id));
  }

  /**
   * Chooses the largest holder of the user who holds the most. That user must hold at least {@code
   * minBytes}: if something else has filled the disk, stopping small containers would not help.
   */
  static Optional<HolderUsage> choose(List<HolderUsage> all, long minBytes) {
    List<HolderUsage> ofLargestUser =
        all.stream()
            .collect(groupingBy(HolderUsage::user, TreeMap::new, summingLong(HolderUsage::bytes)))
            .entrySet()
            .stream()
            .max(Map.Entry.comparingByValue())
            .stream()
            .flatMap(largest -> all.stream().filter(each -> each.user().equals(largest.getKey())))
            .toList();
    return ofLargestUser.stream().mapToLong(HolderUsage::bytes).sum() < minBytes
        ? Optional.empty()
        : ofLargestUser.stream().max(Comparator.comparingLong(HolderUsage::bytes));
  }

  private void scheduleCheck(long afterMillis) {
    boolean idle = containers.isEmpty() && stores.services().apps().isEmpty();
    if (!scheduled && !idle) {
      scheduled = true;
      vertx.setTimer(
          afterMillis,
          due ->
              check()
                  .onFailure(
                      cause -> LOG.warn("cannot measure the disk: {}", IoErrors.describe(cause)))
                  .otherwise(LONGEST_PAUSE_MILLIS)
                  .onSuccess(
                      pauseMillis -> {
                        scheduled = false;
                        scheduleCheck(pauseMillis);
                      }));
    }
  }

  /** Returns the milliseconds until the next check. */
  private Future<Long> check() {
    return worker
        .executeBlocking(() -> Math.min(spareBytes(folder.work()), spareBytes(folder.root())))
        .compose(
            spare ->
                spare >= 0
                    ? Future.succeededFuture(
                        Math.min(
                            LONGEST_PAUSE_MILLIS,
                            SHORTEST_PAUSE_MILLIS + spare / FASTEST_BYTES_PER_MILLI))
                    : stores
                        .cache()
                        .trimTo(0)
                        .compose(emptied -> makeRoom())
                        .map(PAUSE_AFTER_MEASURING_MILLIS));
  }

  private Future<?> makeRoom() {
    List<HolderPaths> holders = pathsByHolder();
    return worker
        .executeBlocking(
            () -> {
              Optional<Path> place = shortOfRoom();
              List<HolderUsage> all = place.isEmpty() ? List.of() : measure(place.get(), holders);
              // Room may have been made while the measuring went on.
              return shortOfRoom().flatMap(still -> choose(all, minFreeBytes / 4));
            })
        .onSuccess(chosen -> chosen.ifPresent(this::stop));
  }

  /** This blocks. */
  private Optional<Path> shortOfRoom() {
    return Stream.of(folder.work(), folder.root())
        .filter(place -> spareBytes(place) < 0)
        .findFirst();
  }

  /** This blocks. */
  private long spareBytes(Path place) {
    return place.toFile().getUsableSpace() - minFreeBytes;
  }

  private List<HolderPaths> pathsByHolder() {
    NavigableMap<ContainerId, Container> all = new TreeMap<>(containers);
    Optional.ofNullable(lastStopped).ifPresent(container -> all.put(container.id(), container));
    List<HolderPaths> holders = new ArrayList<>();
    for (Container container : all.descendingMap().values()) {
      List<Path> paths = new ArrayList<>(folder.pathsOf(container.app(), container.id()));
      paths.addAll(stores.localizer().draftsFor(container.id()));
      paths.addAll(stores.images().draftsFor(container.id()));
      Map<Path, Long> volumes = stores.volumes().sizesBeforeShortage(container.id());
      paths.addAll(volumes.keySet());
      holders.add(
          new HolderPaths(
              new Holder(container.user(), container.app(), container), paths, volumes));
    }
    NodeServices services = stores.services();
    services
        .owners()
        .forEach(
            (app, user) ->
                holders.add(
                    new HolderPaths(
                        new Holder(user, app, null), services.foldersOf(app), Map.of())));
    return holders;
  }

  private static List<HolderUsage> measure(Path place, List<HolderPaths> holders)
      throws IOException {
    DiskUsage disk = DiskUsage.ofDiskWith(place);
    Map<Path, Long> sizes =
        disk.of(holders.stream().flatMap(held -> held.paths().stream()).toList());
    List<HolderUsage> usages = new ArrayList<>();
    for (HolderPaths held : holders) {
      Container container = held.holder().container();
      long named =
          held.paths().stream()
              .mapToLong(
                  path ->
                      Math.max(
                          0,
                          sizes.getOrDefault(path, 0L) - held.uncounted().getOrDefault(path, 0L)))
              .sum();
      long unlinked = container == null ? 0 : disk.ofUnlinked(container.driver().processes());
      usages.add(new HolderUsage(held.holder(), named + unlinked));
    }
    return usages;
  }

  /**
   * A container that has already ended is chosen again until its files are gone, which spares the
   * other containers.
   */
  private void stop(HolderUsage chosen) {
    Container container = chosen.holder().container();
    String held = Sizes.format(chosen.bytes());
    String shortage =
        "which had less than %s free (the node's 'health.minFreeDisk')"
            .formatted(Sizes.format(minFreeBytes));
    if (container == null) {
      String reason =
          "its shared data held %s of the disk of %s, %s".formatted(held, node, shortage);
      reporter.accept(new NodeEvent.FillsDisk(chosen.holder().app(), reason));
    } else if (!container.equals(lastStopped)) {
      lastStopped = container;
      String reason = "held %s of its node's disk, %s".formatted(held, shortage);
      LOG.warn("{} of {} {}", container.id(), container.user(), reason);
      container
          .driver()
          .evict(
              Exit.of(ExitCause.OUT_OF_DISK, Exit.CODE_KILLED, "was stopped, since it " + reason));
    }
  }
}
