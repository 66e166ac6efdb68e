package io.weft.nm.logs;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.DiskTask;
import io.weft.protocol.Digests;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.logs.LogBundle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends the logs of ended containers to the ResourceManagers, in one bundle for each app and round,
 * and then removes the logs. The log folder itself is the queue, so a restart loses no log. Use it
 * on the node's context.
 */
public final class LogCollector {
  private static final Logger LOG = LoggerFactory.getLogger(LogCollector.class);
  private static final long ROUND_MILLIS = 1000;
  private static final long RETRY_MILLIS = 10_000;
  private static final long BUNDLE_BYTES = 64 * Sizes.MIB;
  private static final int LOGS_PER_BUNDLE = 10_000;

  /** Completes once the ResourceManagers have the bundle. */
  public interface Destination {
    Future<Void> send(AppId app, Path bundle, String sha256);
  }

  private final Vertx vertx;
  private final WorkerExecutor worker;
  private final Path folder;
  private final long maxLogBytes;
  private final Predicate<ContainerId> isHosted;
  private final Destination destination;
  private boolean busy;
  private boolean wanted;

  public LogCollector(
      Vertx vertx,
      Path folder,
      long maxLogBytes,
      Predicate<ContainerId> isHosted,
      Destination destination) {
    this.vertx = vertx;
    this.worker = vertx.createSharedWorkerExecutor("weft-logs", 1, 10, TimeUnit.MINUTES);
    this.folder = folder;
    this.maxLogBytes = maxLogBytes;
    this.isHosted = isHosted;
    this.destination = destination;
  }

  /** Call this once a container is no longer hosted, and at the start. */
  public void collectSoon() {
    wanted = true;
    schedule(ROUND_MILLIS);
  }

  private void schedule(long millis) {
    if (wanted && !busy) {
      busy = true;
      vertx.setTimer(
          millis,
          due ->
              collect()
                  .onComplete(
                      round -> {
                        if (round.failed()) {
                          LOG.warn(
                              "logs stay on this node for now: {}",
                              IoErrors.describe(round.cause()));
                          wanted = true;
                        }
                        busy = false;
                        schedule(round.failed() ? RETRY_MILLIS : ROUND_MILLIS);
                      }));
    }
  }

  private Future<Void> collect() {
    wanted = false;
    Promise<Void> done = Promise.promise();
    worker
        .executeBlocking(
            () -> Disk.list(folder).stream().flatMap(file -> LogFile.of(file).stream()).toList())
        .map(logs -> logs.stream().filter(log -> !isHosted.test(log.container())).toList())
        .compose(ended -> worker.executeBlocking(() -> batches(ended)))
        .onComplete(batches -> sendNext(batches.iterator(), done), done::fail);
    return done.future();
  }

  private void sendNext(Iterator<List<LogFile>> rest, Promise<Void> done) {
    if (rest.hasNext()) {
      send(rest.next()).onComplete(sent -> sendNext(rest, done), done::fail);
    } else {
      done.complete();
    }
  }

  /** Groups logs into bundles. The logs must be sorted by app. Empty logs are simply removed. */
  private List<List<LogFile>> batches(List<LogFile> ended) throws IOException {
    List<List<LogFile>> batches = new ArrayList<>();
    List<LogFile> batch = List.of();
    long bytes = 0;
    for (LogFile log : ended) {
      if (log.length() == 0) {
        log.delete();
        continue;
      }
      log.rotate(maxLogBytes);
      if (batch.isEmpty()
          || !batch.get(0).app().equals(log.app())
          || bytes > BUNDLE_BYTES
          || batch.size() == LOGS_PER_BUNDLE) {
        batch = new ArrayList<>();
        batches.add(batch);
        bytes = 0;
      }
      batch.add(log);
      bytes += log.kept().length();
    }
    return batches;
  }

  private Future<Void> send(List<LogFile> batch) {
    DiskTask removal =
        () -> {
          for (LogFile log : batch) {
            log.delete();
          }
        };
    return worker
        .executeBlocking(() -> bundle(batch))
        .compose(
            bundle ->
                worker
                    .executeBlocking(() -> Digests.sha256(bundle))
                    .compose(sha256 -> destination.send(batch.get(0).app(), bundle, sha256))
                    .eventually(() -> worker.executeBlocking(() -> Files.deleteIfExists(bundle))))
        .compose(sent -> removal.runOn(worker));
  }

  /**
   * Writes the bundle to the temporary folder if the node's disk has too little room. These very
   * logs may have filled the disk, and must still be able to leave it.
   */
  private Path bundle(List<LogFile> batch) throws IOException {
    List<LogBundle.Log> logs = new ArrayList<>();
    for (LogFile log : batch) {
      logs.add(log.kept());
    }
    long bytes = logs.stream().mapToLong(LogBundle.Log::length).sum();
    Path bundle =
        folder.toFile().getUsableSpace() > 2 * bytes + Sizes.MIB
            ? folder.resolve("bundle")
            : Files.createTempFile("weft-logs", null);
    try {
      LogBundle.write(bundle, logs);
      return bundle;
    } catch (IOException e) {
      Files.deleteIfExists(bundle);
      throw e;
    }
  }
}
