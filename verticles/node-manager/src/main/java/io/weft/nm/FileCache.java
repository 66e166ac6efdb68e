package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.cluster.Disk;
import io.weft.cluster.DiskTask;
import io.weft.cluster.Downloader;
import io.weft.cluster.Tls;
import io.weft.nm.process.NodeStore;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Brings containers their files. Each is downloaded once, however many containers want it. */
final class FileCache {
  /** With the pause, this outlasts half an hour without an active ResourceManager. */
  private static final int MAX_TRIES = 3600;

  private static final long PAUSE_MILLIS = 500;
  private static final int MAX_REFUSED_TRIES = 120;
  private static final long LARGE_FILE_BYTES = 4 * Sizes.MIB;

  private final Map<String, Future<Void>> inProgress = new HashMap<>();
  private final Vertx vertx;
  private final WorkerExecutor workers;

  /**
   * Large files have threads of their own, so that no launch, stop or small file waits for them.
   */
  private final WorkerExecutor bulkWorkers;

  private final Downloader downloader;
  private final NodeStore store;
  private String blobUrl = "";

  FileCache(Vertx vertx, Tls tls, WorkerExecutor workers, NodeStore store) {
    this.vertx = vertx;
    this.workers = workers;
    this.bulkWorkers =
        vertx.createSharedWorkerExecutor("weft-large-files", 2, 10, TimeUnit.MINUTES);
    this.downloader = new Downloader(vertx, tls);
    this.store = store;
  }

  void downloadFrom(String url) {
    blobUrl = url;
  }

  /**
   * Ships one file after another, for as long as the container is {@code wanted}, which any thread
   * may ask.
   */
  Future<Void> ship(List<FileRef> files, ContainerId id, String ticket, BooleanSupplier wanted) {
    Future<Void> all = Future.succeededFuture();
    for (FileRef file : files) {
      DiskTask copy =
          () -> {
            if (!wanted.getAsBoolean()) {
              throw new IOException("it was stopped");
            }
            store.ship(file, id);
          };
      all =
          all.compose(previous -> fetch(file, ticket, wanted, 1))
              .compose(cached -> runBySize(cached(file.sha256()), copy));
    }
    return all;
  }

  private Future<Void> runBySize(Path file, DiskTask task) {
    return workers
        .executeBlocking(() -> Files.size(file), false)
        .compose(bytes -> task.runOn(bytes < LARGE_FILE_BYTES ? workers : bulkWorkers));
  }

  private Path cached(String name) {
    return store.folder().cache().resolve(name);
  }

  private Future<Void> fetch(FileRef file, String ticket, BooleanSupplier wanted, int attempt) {
    Future<Void> download = inProgress.get(file.sha256());
    if (download == null) {
      download = ensure(file.sha256(), ticket);
      inProgress.put(file.sha256(), download);
      download.onComplete(done -> inProgress.remove(file.sha256()));
    }
    return download.recover(
        cause ->
            attempt < (cause instanceof Refusal ? MAX_REFUSED_TRIES : MAX_TRIES)
                    && wanted.getAsBoolean()
                ? vertx.timer(PAUSE_MILLIS).compose(due -> fetch(file, ticket, wanted, attempt + 1))
                : Future.failedFuture(
                    "cannot fetch " + file.name() + ": " + IoErrors.describe(cause)));
  }

  private Future<Void> ensure(String sha256, String ticket) {
    Path file = cached(sha256);
    Path draft = cached(sha256 + ".draft");
    // The time of last use is what eviction goes by.
    DiskTask markUsed = () -> Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
    DiskTask keep =
        () -> {
          if (!Disk.sha256(draft).equals(sha256)) {
            throw new IOException("what arrived does not match its SHA-256");
          }
          Disk.commit(draft, file);
        };
    return markUsed
        .runOn(workers)
        .recover(
            absent ->
                downloader
                    .download(blobUrl + "/" + sha256, "Grant " + ticket, draft)
                    .compose(done -> runBySize(draft, keep)));
  }
}
