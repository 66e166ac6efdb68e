package io.weft.nm.files;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.TaskFiles;
import io.weft.nm.process.ContainerProcess;
import io.weft.nm.process.NodeFolder;
import io.weft.protocol.Digests;
import io.weft.protocol.Zips;
import io.weft.protocol.document.IoErrors;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Uploads what a task leaves before its exit is reported, so that a success is never known without
 * its outputs.
 */
public final class Keeper {
  private final WorkerExecutor workers;
  private final NodeFolder folder;
  private final Blobs blobs;

  public Keeper(Vertx vertx, NodeFolder folder, Blobs blobs) {
    this.workers = vertx.createSharedWorkerExecutor("weft-outputs", 2, 10, TimeUnit.MINUTES);
    this.folder = folder;
    this.blobs = blobs;
  }

  /** Returns the exit to report. It never fails. */
  public Future<Exit> keep(ContainerProcess process, Exit exit) {
    ContainerId id = process.id();
    TaskFiles files = process.files();
    List<String> paths =
        exit.succeeded() ? files.outputs() : Stream.ofNullable(files.checkpoint()).toList();
    if (paths.isEmpty() || exit.excused()) {
      return Future.succeededFuture(exit);
    }
    Path zip = folder.saved(id);
    return workers
        .executeBlocking(
            () -> {
              process.takeBackFiles();
              Zips.pack(folder.workDir(id), paths, zip);
              return Digests.sha256(zip);
            },
            false)
        .compose(
            sha256 ->
                blobs
                    .upload(zip, sha256, "")
                    .map(
                        new Exit(
                            exit.cause(),
                            exit.code(),
                            exit.message(),
                            exit.usage(),
                            sha256,
                            false)))
        .otherwise(cause -> without(id, exit, cause));
  }

  private Exit without(ContainerId id, Exit exit, Throwable cause) {
    String problem =
        cause instanceof NoSuchFileException missing
            ? "left no " + folder.workDir(id).relativize(Path.of(missing.getFile()))
            : "what it left cannot be kept: " + IoErrors.describe(cause);
    if (exit.succeeded()) {
      return new Exit(ExitCause.EXITED, 1, "exited with code 0, but " + problem, exit.usage());
    }
    return cause instanceof NoSuchFileException
        ? exit
        : new Exit(exit.cause(), exit.code(), exit.message() + ", and " + problem, exit.usage());
  }
}
