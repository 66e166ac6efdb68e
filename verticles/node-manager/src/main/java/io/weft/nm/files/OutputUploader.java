package io.weft.nm.files;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.weft.agent.ExitEvidence;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Refusal;
import io.weft.api.TaskFiles;
import io.weft.nm.launch.ContainerProcess;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.Digests;
import io.weft.protocol.archive.Zips;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.io.output.ProxyOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Uploads a task's outputs or checkpoint before its exit is reported, so that a recorded success
 * always has its outputs.
 */
public final class OutputUploader {
  /** After a stop, outputs that are nearly stored are still worth the wait. */
  private static final long OUTPUTS_GRACE_MILLIS = 2000;

  /** After a stop, a checkpoint is given up once a ResourceManager has refused it for this long. */
  private static final long CHECKPOINT_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(5);

  /**
   * The container that waits for its files to be stored.
   *
   * @param stopped completes when the container is told to stop, which may have been before its end
   * @param evicted completes with a verdict if the container's files must leave the disk at once
   * @param onDelay receives the reason for each failed try
   */
  public record Waiter(Future<Void> stopped, Future<Exit> evicted, Consumer<String> onDelay) {}

  private final Vertx vertx;
  private final PerUserWorkers workers;
  private final NodeFolder folder;
  private final BlobClient blobs;
  private final BooleanSupplier online;

  /** {@code online} says whether the node has a session with a ResourceManager. */
  public OutputUploader(Vertx vertx, NodeFolder folder, BlobClient blobs, BooleanSupplier online) {
    this.vertx = vertx;
    this.online = online;
    this.workers = new PerUserWorkers(vertx, "weft-outputs", 2);
    this.folder = folder;
    this.blobs = blobs;
  }

  /** Uploads the files, and returns the exit to report. The result never fails. */
  public Future<Exit> upload(ContainerProcess process, Exit exit, Waiter waiter) {
    ContainerId id = process.id();
    TaskFiles files = process.files();
    List<String> paths =
        exit.succeeded() ? files.outputs() : Stream.ofNullable(files.checkpoint()).toList();
    if (paths.isEmpty() || exit.excused()) {
      return Future.succeededFuture(exit);
    }
    Path zip = folder.savedZip(id);
    Promise<Exit> result = Promise.promise();
    if (exit.succeeded()) {
      waiter
          .stopped()
          .compose(stop -> vertx.timer(OUTPUTS_GRACE_MILLIS))
          .onSuccess(
              due ->
                  result.tryComplete(
                      new Exit(
                          ExitCause.KILLED,
                          Exit.CODE_KILLED,
                          "was killed before its outputs were stored",
                          exit.usage())));
    }
    waiter.evicted().onSuccess(verdict -> result.tryComplete(exit.succeeded() ? verdict : exit));
    Retries retries = new Retries(waiter, result.future());
    workers
        .call(
            process.owner().user(),
            () -> {
              process.takeBackFiles();
              try (OutputStream out = whileWanted(zip, result.future())) {
                Zips.pack(folder.workDir(id), paths, out);
              }
              return Digests.sha256(zip);
            })
        .compose(
            sha256 ->
                blobs
                    .upload(zip, sha256, "?outputOf=" + id, retries)
                    .map(
                        new Exit(
                            exit.cause(),
                            exit.code(),
                            exit.message(),
                            exit.usage(),
                            sha256,
                            false)))
        .otherwise(cause -> exitAfterFailure(folder.workDir(id), exit, cause))
        .onSuccess(result::tryComplete);
    return result.future();
  }

  /**
   * Writing stops once the exit has been decided without the zip, which would only fill the disk
   * further.
   */
  private static OutputStream whileWanted(Path zip, Future<Exit> result) throws IOException {
    return new ProxyOutputStream(Files.newOutputStream(zip)) {
      @Override
      protected void beforeWrite(int count) throws IOException {
        if (result.isComplete()) {
          throw new InterruptedIOException("its container was stopped");
        }
      }
    };
  }

  /** The exit to report when what a task has left cannot be stored. */
  static Exit exitAfterFailure(Path workDir, Exit exit, Throwable cause) {
    String problem =
        cause instanceof NoSuchFileException missing
            ? "left no " + workDir.relativize(Path.of(missing.getFile()))
            : "what it left cannot be kept: " + IoErrors.describe(cause);
    if (exit.succeeded() && IoErrors.isDiskFull(cause)) {
      return ExitEvidence.interruption("had finished, but its node had no room to zip its outputs");
    }
    if (exit.succeeded()) {
      boolean refused =
          cause instanceof Refusal refusal && refusal.kind() == Refusal.Kind.TOO_LARGE;
      return new Exit(
          refused ? ExitCause.OUTPUT_REFUSED : ExitCause.EXITED,
          1,
          "exited with code 0, but " + problem,
          exit.usage());
    }
    return cause instanceof NoSuchFileException
        ? exit
        : new Exit(exit.cause(), exit.code(), exit.message() + ", and " + problem, exit.usage());
  }

  /** Decides whether an upload with a transient failure is tried again. */
  private final class Retries implements Predicate<Throwable> {
    private final Waiter waiter;
    private final Future<Exit> result;
    private @Nullable Long failingSinceNanos;

    Retries(Waiter waiter, Future<Exit> result) {
      this.waiter = waiter;
      this.result = result;
    }

    /** Without a ResourceManager no exit could be reported, so that time does not count. */
    @Override
    public boolean test(Throwable failure) {
      waiter.onDelay().accept(IoErrors.describe(failure));
      if (result.isComplete()) {
        return false;
      }
      if (!waiter.stopped().isComplete() || !online.getAsBoolean()) {
        failingSinceNanos = null;
        return true;
      }
      long nowNanos = System.nanoTime();
      failingSinceNanos = requireNonNullElse(failingSinceNanos, nowNanos);
      return nowNanos - failingSinceNanos < CHECKPOINT_TIMEOUT_NANOS;
    }
  }
}
