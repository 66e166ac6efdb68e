package io.weft.nm.volumes;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.agent.NodeVolumes;
import io.weft.agent.VolumeDisk;
import io.weft.api.ContainerId;
import io.weft.cluster.host.DiskTask;
import io.weft.nm.files.DiskGuard;
import io.weft.nm.files.DiskUsage;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.Account;
import io.weft.protocol.FoundVolume;
import io.weft.protocol.VolumeInfo;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.NodeEvent;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives containers their volumes, and measures those now and then. Use it on the node's context.
 */
public final class VolumeMounts implements DiskGuard.Volumes {
  private static final Logger LOG = LoggerFactory.getLogger(VolumeMounts.class);
  private static final long SHORTEST_PAUSE_MILLIS = 5000;

  /** After a walk through the volumes, the next one waits this many times as long as that took. */
  private static final int PAUSE_PER_WALK = 100;

  /** A volume of a container, and the path of its data. */
  public record Mount(VolumeInfo volume, Path path) {}

  private final Map<String, Long> bytes = new ConcurrentHashMap<>();

  /** The bytes of each volume when its disk last had enough room. */
  private final Map<String, Long> bytesWithRoom = new ConcurrentHashMap<>();

  /** The volumes that may have changed since they were measured. */
  private final Set<String> written = new HashSet<>();

  /** The accounts of the containers that wait for their volumes. */
  private final Map<ContainerId, Account> accounts = new HashMap<>();

  private final Vertx vertx;
  private final WorkerExecutor changes;
  private final WorkerExecutor walks;
  private final VolumeFolders folders;
  private final NodeVolumes volumes;
  private final long minFreeBytes;

  public VolumeMounts(
      Vertx vertx,
      String node,
      NodeFolder folder,
      long minFreeBytes,
      Consumer<NodeEvent> reporter) {
    this.vertx = vertx;
    this.changes = vertx.createSharedWorkerExecutor("weft-volumes-" + node, 1);
    this.walks =
        vertx.createSharedWorkerExecutor("weft-volume-walks-" + node, 1, 1, TimeUnit.HOURS);
    this.folders = new VolumeFolders(folder.volumes());
    this.volumes = new NodeVolumes(new RealDisk(), reporter);
    this.minFreeBytes = minFreeBytes;
  }

  /** Completes once the node knows which volumes it has. */
  public Future<Void> start() {
    return volumes.refresh().onSuccess(listed -> measure());
  }

  public NodeVolumes volumes() {
    return volumes;
  }

  /** See {@link NodeVolumes#attach}. The account is null for the NodeManager's own user. */
  public Future<List<Mount>> attach(ContainerId container, @Nullable Account account) {
    if (account != null) {
      accounts.put(container, account);
    }
    return volumes
        .attach(container)
        .andThen(done -> accounts.remove(container))
        .compose(
            attached -> {
              attached.forEach(volume -> written.add(volume.id()));
              return changes.executeBlocking(
                  () -> {
                    List<Mount> mounts = new ArrayList<>();
                    for (VolumeInfo volume : attached) {
                      mounts.add(new Mount(volume, folders.open(volume, account)));
                    }
                    return mounts;
                  },
                  false);
            });
  }

  @Override
  public Map<Path, Long> sizesBeforeShortage(ContainerId container) {
    Map<Path, Long> sizes = new HashMap<>();
    volumes
        .writers()
        .forEach(
            (id, writer) -> {
              if (writer.equals(container)) {
                sizes.put(folders.dataOf(id), bytesWithRoom.getOrDefault(id, 0L));
              }
            });
    return sizes;
  }

  private void measure() {
    Set<String> due = new HashSet<>(written);
    due.addAll(volumes.writers().keySet());
    written.clear();
    written.addAll(volumes.writers().keySet());
    walks
        .executeBlocking(() -> walk(due), false)
        .compose(tookMillis -> volumes.refresh().map(tookMillis))
        .onFailure(cause -> LOG.warn("cannot measure the volumes: {}", IoErrors.describe(cause)))
        .otherwise(0L)
        .onSuccess(
            tookMillis ->
                vertx.setTimer(
                    Math.max(SHORTEST_PAUSE_MILLIS, PAUSE_PER_WALK * tookMillis),
                    fired -> measure()));
  }

  /** Measures these volumes and any new one, and returns how long that took. This blocks. */
  private long walk(Set<String> due) throws IOException {
    folders.removeDeleted();
    long beganNanos = System.nanoTime();
    Set<String> present = folders.list().stream().map(VolumeInfo::id).collect(Collectors.toSet());
    bytes.keySet().retainAll(present);
    bytesWithRoom.keySet().retainAll(present);
    for (String id : present) {
      if (due.contains(id) || !bytes.containsKey(id)) {
        Path data = folders.dataOf(id);
        long size =
            DiskUsage.ofDiskWith(data)
                .of(List.of(data))
                .getOrDefault(data, bytes.getOrDefault(id, 0L));
        bytes.put(id, size);
        boolean hasRoom = data.toFile().getUsableSpace() >= minFreeBytes;
        bytesWithRoom.merge(id, size, (before, now) -> hasRoom ? now : Math.min(before, now));
      }
    }
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - beganNanos);
  }

  private final class RealDisk implements VolumeDisk {
    @Override
    public Future<List<FoundVolume>> list() {
      return changes.executeBlocking(
          () ->
              folders.list().stream()
                  .map(info -> new FoundVolume(info, bytes.getOrDefault(info.id(), 0L)))
                  .toList(),
          false);
    }

    @Override
    public Future<Void> create(VolumeInfo volume, ContainerId container) {
      Account account = accounts.get(container);
      DiskTask creation = () -> folders.create(volume, account);
      return creation.runOn(changes);
    }

    @Override
    public Future<Void> delete(String id) {
      DiskTask deletion = () -> folders.delete(id);
      DiskTask removal = folders::removeDeleted;
      return deletion
          .runOn(changes)
          .onSuccess(
              deleted ->
                  removal
                      .runOn(walks)
                      .onFailure(
                          cause ->
                              LOG.warn(
                                  "cannot remove the files of {}: {}",
                                  id,
                                  IoErrors.describe(cause))));
    }
  }
}
