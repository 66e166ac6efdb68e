package io.weft.nm.logs;

import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import io.weft.api.AppId;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.DiskTask;
import io.weft.protocol.Loop;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.NodeOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the folder {@code readers/APP} for as long as a reader is attached to that app. Supervisors
 * and rotation look only at the folder, so a lease also holds while the NodeManager restarts. Use
 * it on the node's context.
 */
public final class ReaderLeases {
  private static final String READERS = "readers";

  /**
   * Without a ResourceManager no reader can renew its lease, so a lease lasts through most outages.
   */
  static final Duration LEASE_WHILE_OFFLINE = Duration.ofMinutes(5);

  private static final Logger LOG = LoggerFactory.getLogger(ReaderLeases.class);

  /** By app, how many seconds have passed since the last renewal. */
  private final Map<AppId, Integer> secondsSinceRenewal = new HashMap<>();

  private final Loop loop;
  private final WorkerExecutor worker;
  private final Path logs;
  private boolean online;
  private boolean ticking;

  /** The {@code worker} has one thread, so that the files change in the order of the leases. */
  public ReaderLeases(Loop loop, WorkerExecutor worker, Path logs) {
    this.loop = loop;
    this.worker = worker;
    this.logs = logs;
  }

  public static Path folderOf(Path logs, AppId app) {
    return logs.resolveSibling(READERS).resolve(app.toString());
  }

  /** Adopts the leases that an earlier NodeManager has left. */
  public Future<Void> adopt() {
    return worker
        .executeBlocking(() -> Disk.list(Disk.createPrivateFolder(logs.resolveSibling(READERS))))
        .onSuccess(
            folders ->
                folders.forEach(
                    folder -> AppId.parse(folder.getFileName().toString()).ifPresent(this::renew)))
        .mapEmpty();
  }

  public void renew(AppId app) {
    secondsSinceRenewal.put(app, 0);
    // Create the folder at each renewal, because a full disk may have refused the last try.
    onDisk(() -> Files.createDirectories(folderOf(logs, app)));
    if (!ticking) {
      ticking = true;
      loop.after(1000, this::tick);
    }
  }

  /** Each reader gets a whole lease to find the next ResourceManager. */
  public void sessionChanged(boolean nowOnline) {
    if (online != nowOnline) {
      online = nowOnline;
      secondsSinceRenewal.replaceAll((app, seconds) -> 0);
    }
  }

  private void tick() {
    long lease = (online ? NodeOrder.ReaderAttached.LEASE : LEASE_WHILE_OFFLINE).toSeconds();

    for (AppId app : List.copyOf(secondsSinceRenewal.keySet())) {
      if (secondsSinceRenewal.merge(app, 1, Integer::sum) >= lease) {
        secondsSinceRenewal.remove(app);
        onDisk(() -> Disk.deleteTree(folderOf(logs, app)));
      }
    }
    ticking = !secondsSinceRenewal.isEmpty();
    if (ticking) {
      loop.after(1000, this::tick);
    }
  }

  private void onDisk(DiskTask task) {
    task.runOn(worker)
        .onFailure(cause -> LOG.warn("cannot note who reads a log: {}", IoErrors.describe(cause)));
  }
}
