package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.api.TaskFiles;
import io.weft.cluster.ControlBus;
import io.weft.cluster.Disk;
import io.weft.cluster.DiskTask;
import io.weft.cluster.Downloader;
import io.weft.nm.process.NodeStore;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.Digests;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.report.SavedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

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
  private final ClusterKey key;
  private String blobUrl = "";

  FileCache(ControlBus bus, WorkerExecutor workers, NodeStore store) {
    this.vertx = bus.vertx();
    this.key = bus.key();
    this.workers = workers;
    this.bulkWorkers =
        vertx.createSharedWorkerExecutor("weft-large-files", 2, 10, TimeUnit.MINUTES);
    this.downloader = new Downloader(vertx, bus.tls());
    this.store = store;
  }

  void downloadFrom(String url) {
    blobUrl = url;
  }

  /**
   * Ships one file after another, for as long as the container is {@code wanted}, which any thread
   * may ask.
   */
  Future<Void> ship(Launch launch, ContainerId id, String ticket, BooleanSupplier wanted) {
    String grant = "Grant " + ticket;
    Future<Void> all = Future.succeededFuture();
    for (FileRef file : launch.files()) {
      all =
          all.compose(
              previous ->
                  bring(file.name(), file.sha256(), grant, wanted, () -> store.ship(file, id)));
    }
    TaskFiles more = launch.taskFiles();
    FileRef items = more.items();
    if (items != null) {
      all = all.compose(previous -> bring(items.name(), items.sha256(), grant, wanted, () -> {}));
    }
    return more.inputs().isEmpty() && more.checkpoint() == null
        ? all
        : all.compose(previous -> listInputs(id, grant, wanted))
            .compose(inputs -> unpack(inputs, id, wanted));
  }

  /** Shows that a daemon asks for an upload, or brings one. */
  static String proof(ClusterKey key, String sha256) {
    return "Peer " + key.signText(ClusterKey.Purpose.UPLOAD_COPY, sha256);
  }

  private Future<List<SavedFiles>> listInputs(
      ContainerId id, String grant, BooleanSupplier wanted) {
    Path list = cached(id + ".inputs");
    return persistently(
            "its inputs", () -> downloader.download(blobUrl + "/inputs", grant, list), wanted, 1)
        .compose(
            here ->
                workers.executeBlocking(
                    () -> {
                      byte[] json = Files.readAllBytes(list);
                      Files.delete(list);
                      return List.of(Codec.decode(json, SavedFiles[].class));
                    },
                    false));
  }

  private Future<Void> unpack(List<SavedFiles> inputs, ContainerId id, BooleanSupplier wanted) {
    Promise<Void> done = Promise.promise();
    unpackNext(inputs.iterator(), id, wanted, done);
    return done.future();
  }

  /** Not a chain of futures, since a failure would run through all of its links on one stack. */
  private void unpackNext(
      Iterator<SavedFiles> rest, ContainerId id, BooleanSupplier wanted, Promise<Void> done) {
    if (!rest.hasNext()) {
      done.complete();
      return;
    }
    SavedFiles next = rest.next();

    bring(
            "its inputs",
            next.sha256(),
            proof(key, next.sha256()),
            wanted,
            () -> store.unpack(next, id))
        .onComplete(unpacked -> unpackNext(rest, id, wanted, done), done::fail);
  }

  private Future<Void> bring(
      String name, String sha256, String authorization, BooleanSupplier wanted, DiskTask use) {
    DiskTask ifWanted =
        () -> {
          if (!wanted.getAsBoolean()) {
            throw new IOException("it was stopped");
          }
          use.run();
        };
    return persistently(name, () -> fetch(sha256, authorization), wanted, 1)
        .compose(cached -> runBySize(cached(sha256), ifWanted));
  }

  private Future<Void> runBySize(Path file, DiskTask task) {
    return workers
        .executeBlocking(() -> Files.size(file), false)
        .compose(bytes -> task.runOn(bytes < LARGE_FILE_BYTES ? workers : bulkWorkers));
  }

  private Path cached(String name) {
    return store.folder().cache().resolve(name);
  }

  private Future<Void> fetch(String sha256, String authorization) {
    Future<Void> download = inProgress.get(sha256);
    if (download == null) {
      download = ensure(sha256, authorization);
      inProgress.put(sha256, download);
      download.onComplete(done -> inProgress.remove(sha256));
    }
    return download;
  }

  private Future<Void> persistently(
      String name, Supplier<Future<Void>> download, BooleanSupplier wanted, int attempt) {
    return download
        .get()
        .recover(
            cause ->
                attempt < (cause instanceof Refusal ? MAX_REFUSED_TRIES : MAX_TRIES)
                        && wanted.getAsBoolean()
                    ? vertx
                        .timer(PAUSE_MILLIS)
                        .compose(due -> persistently(name, download, wanted, attempt + 1))
                    : Future.failedFuture(
                        "cannot fetch " + name + ": " + IoErrors.describe(cause)));
  }

  private Future<Void> ensure(String sha256, String authorization) {
    Path file = cached(sha256);
    Path draft = cached(sha256 + ".draft");
    // The time of last use is what eviction goes by.
    DiskTask markUsed = () -> Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
    DiskTask keep =
        () -> {
          if (!Digests.sha256(draft).equals(sha256)) {
            throw new IOException("what arrived does not match its SHA-256");
          }
          Disk.commit(draft, file);
        };
    return markUsed
        .runOn(workers)
        .recover(
            absent ->
                downloader
                    .download(blobUrl + "/" + sha256, authorization, draft)
                    .compose(done -> runBySize(draft, keep)));
  }
}
