package io.weft.rm;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.cluster.Disk;
import io.weft.cluster.DiskTask;
import io.weft.protocol.Digests;
import io.weft.protocol.LogBundle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** Uploads, each named by its SHA-256. All disk work runs on this store's own threads. */
public final class BlobStore {
  /**
   * How long an upload outlives its last use, which also covers the time between upload and submit.
   */
  private static final Duration IDLE_LIFE = Duration.ofHours(1);

  /**
   * A bundle of logs is recorded as soon as it is copied, and one that was merged or removed should
   * soon free its room.
   */
  private static final Duration IDLE_LIFE_OF_LOGS = Duration.ofMinutes(2);

  private final Path folder;
  private final WorkerExecutor disk;

  BlobStore(Vertx vertx, Path folder) {
    this.folder = folder;
    this.disk = vertx.createSharedWorkerExecutor("weft-blobs", 2, 10, TimeUnit.MINUTES);
  }

  static Path folderIn(Path dataDir) {
    return dataDir.resolve("blobs");
  }

  static Path newDraftIn(Path folder) {
    return folder.resolve(UUID.randomUUID() + ".draft");
  }

  public Path path(String sha256) {
    if (!FileRef.isSha256(sha256)) {
      throw Refusal.invalid("an upload is named by its SHA-256, in 64 lower-case hex digits");
    }
    return folder.resolve(sha256);
  }

  /** A fresh place to write an upload to, before {@link #commit}. */
  public Path newDraft() {
    return newDraftIn(folder);
  }

  /** Stores a draft durably if its content has the hash, and removes it either way. */
  public Future<Void> commit(Path draft, String sha256) {
    return run(
        () -> {
          try {
            if (!Digests.sha256(draft).equals(sha256)) {
              throw Refusal.invalid(
                  "the upload does not have the SHA-256 that names it; did the file change meanwhile?");
            }
            Disk.commit(draft, path(sha256));
          } finally {
            Files.deleteIfExists(draft);
          }
        });
  }

  /** Fails unless the upload is here, and keeps it here for a while. */
  public Future<Void> retain(String sha256) {
    return run(
        () -> {
          try {
            touch(path(sha256));
          } catch (NoSuchFileException e) {
            throw Refusal.notFound(
                "no upload has the SHA-256 " + sha256 + "; PUT it to /api/v1/uploads first");
          }
        });
  }

  <T> Future<T> onDisk(Callable<T> work) {
    return disk.executeBlocking(work, false);
  }

  Future<List<String>> lacking(Set<String> wanted) {
    return disk.executeBlocking(
        () -> wanted.stream().filter(sha256 -> Files.notExists(path(sha256))).toList(), false);
  }

  /** Removes the idle uploads and abandoned drafts that no app refers to. */
  Future<Void> collect(Set<String> inUse) {
    return run(
        () -> {
          for (Path file : Disk.list(folder)) {
            if (!inUse.contains(file.getFileName().toString())) {
              deleteIfIdle(file);
            }
          }
        });
  }

  private synchronized void touch(Path file) throws IOException {
    Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
  }

  private synchronized void deleteIfIdle(Path file) throws IOException {
    try {
      Duration idle = Duration.between(Files.getLastModifiedTime(file).toInstant(), Instant.now());
      if (idle.compareTo(IDLE_LIFE) > 0
          || (idle.compareTo(IDLE_LIFE_OF_LOGS) > 0 && LogBundle.isOne(file))) {
        Files.delete(file);
      }
    } catch (NoSuchFileException committedMeanwhile) {
      // A draft has become an upload since the folder was listed.
    }
  }

  private Future<Void> run(DiskTask task) {
    return task.runOn(disk);
  }
}
