package io.weft.rm.blobs;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.DiskTask;
import io.weft.protocol.Digests;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The folder of blobs, in which each is named by its SHA-256. A blob stays while the state refers
 * to it, while it is {@linkplain #whilePinned pinned}, or until the time that {@link #keepFor} has
 * set. Any thread may call, and all disk work runs on this store's own threads.
 */
public final class BlobStore {
  private static final String DRAFT = ".draft";

  /** A draft that has not grown for so long has been abandoned by its writer. */
  private static final Duration DRAFT_LIFE = Duration.ofHours(1);

  private static final long LARGE_BYTES = 4 * Sizes.MIB;

  /**
   * The result of a sweep.
   *
   * @param lingeringBytes the size of the unused blobs that {@link #keepFor} still keeps
   * @param listing how long the folder took to list, without the removals
   */
  record Sweep(long lingeringBytes, Duration listing) {}

  private final Map<String, Integer> pins = new ConcurrentHashMap<>();
  private final AtomicInteger pinsOfAll = new AtomicInteger();

  /** Workers take a blob's lock, so that none sees a file whose removal has been decided. */
  private final List<Object> locks = Stream.generate(Object::new).limit(256).toList();

  private final Path folder;
  private final WorkerExecutor quick;

  /** Hashing a large file or writing a backup must not hold up small files and reads of logs. */
  private final WorkerExecutor bulk;

  /** For walks over all blobs. */
  private final WorkerExecutor upkeep;

  public BlobStore(Vertx vertx, Path folder) {
    this.folder = folder;
    this.quick = vertx.createSharedWorkerExecutor("weft-blobs", 4, 10, TimeUnit.MINUTES);
    this.bulk = vertx.createSharedWorkerExecutor("weft-large-blobs", 4, 1, TimeUnit.DAYS);
    this.upkeep = vertx.createSharedWorkerExecutor("weft-blob-upkeep", 1, 1, TimeUnit.HOURS);
  }

  public static Path folderIn(Path dataDir) {
    return dataDir.resolve("blobs");
  }

  static Path newDraftIn(Path folder) {
    return folder.resolve(UUID.randomUUID() + DRAFT);
  }

  /** Deletes the drafts of an earlier process. Call this once the data folder is locked. */
  public Future<Void> open() {
    return run(
        () -> {
          try (DirectoryStream<Path> drafts =
              Files.newDirectoryStream(Files.createDirectories(folder), "*" + DRAFT)) {
            for (Path draft : drafts) {
              Files.delete(draft);
            }
          }
        });
  }

  public Path path(String sha256) {
    return folder.resolve(requireHash(sha256));
  }

  public static String requireHash(String text) {
    if (!FileRef.isSha256(text)) {
      throw Refusal.invalid("an upload is named by its SHA-256, in 64 lower-case hex digits");
    }
    return text;
  }

  /** A fresh place to write a blob to, before {@link #commit}. */
  public Path newDraft() {
    return newDraftIn(folder);
  }

  /** Stores a draft durably if its content has the hash, and removes it either way. */
  Future<Void> commit(Path draft, String sha256) {
    DiskTask commit =
        () -> {
          try {
            if (!Digests.sha256(draft).equals(sha256)) {
              throw Refusal.invalid(
                  "the upload does not have the SHA-256 that names it; did the file change meanwhile?");
            }
            synchronized (lockOf(sha256)) {
              Disk.commit(draft, path(sha256));
            }
          } finally {
            Files.deleteIfExists(draft);
          }
        };
    return onDisk(() -> Files.size(draft))
        .compose(bytes -> commit.runOn(bytes < LARGE_BYTES ? quick : bulk));
  }

  public Future<Void> discard(Path draft) {
    return run(() -> Files.deleteIfExists(draft));
  }

  /** Fails unless the blob is here. */
  public Future<Void> require(String sha256) {
    return run(
        () -> {
          synchronized (lockOf(sha256)) {
            if (Files.notExists(path(sha256))) {
              throw Refusal.notFound(
                  "no upload has the SHA-256 " + sha256 + "; PUT it to /api/v1/uploads first");
            }
          }
        });
  }

  /** Keeps blobs for as long as some work lasts, such as recording them in the state. */
  public <T> Future<T> whilePinned(Collection<String> blobs, Supplier<Future<T>> work) {
    blobs.forEach(sha256 -> pins.merge(sha256, 1, Integer::sum));
    return Future.succeededFuture(work)
        .compose(Supplier::get)
        .andThen(
            done ->
                blobs.forEach(
                    sha256 -> pins.computeIfPresent(sha256, (same, n) -> n == 1 ? null : n - 1)));
  }

  public <T> Future<T> whileAllArePinned(Supplier<Future<T>> work) {
    pinsOfAll.incrementAndGet();
    return Future.succeededFuture(work)
        .compose(Supplier::get)
        .andThen(done -> pinsOfAll.decrementAndGet());
  }

  /**
   * Keeps blobs for a time. The deadline is stored as the file's modification time, so it survives
   * a restart.
   */
  Future<Void> keepFor(Duration time, Collection<String> blobs) {
    return run(
        () -> {
          for (String sha256 : blobs) {
            synchronized (lockOf(sha256)) {
              Files.setLastModifiedTime(path(sha256), FileTime.from(Instant.now().plus(time)));
            }
          }
        });
  }

  <T> Future<T> onDisk(Callable<T> work) {
    return quick.executeBlocking(work, false);
  }

  public <T> Future<T> inBulk(Callable<T> work) {
    return bulk.executeBlocking(work, false);
  }

  <T> Future<T> inUpkeep(Callable<T> work) {
    return upkeep.executeBlocking(work, false);
  }

  /**
   * Removes the blobs that nothing keeps, and abandoned drafts. {@code inUse} has to be a live view
   * of the committed state.
   */
  Future<Sweep> sweep(Set<String> inUse) {
    return inUpkeep(
        () -> {
          long begunNanos = System.nanoTime();
          List<String> unused = new ArrayList<>();
          try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
            for (Path file : files) {
              String name = file.getFileName().toString();
              if (!inUse.contains(name)) {
                unused.add(name);
              }
            }
          }
          Duration listing = Duration.ofNanos(System.nanoTime() - begunNanos);

          long lingeringBytes = 0;
          for (String name : unused) {
            if (name.endsWith(DRAFT)) {
              deleteIfOlder(folder.resolve(name), Instant.now().minus(DRAFT_LIFE));
            } else if (FileRef.isSha256(name)) {
              lingeringBytes += deleteIfUnused(name, inUse);
            }
          }
          return new Sweep(lingeringBytes, listing);
        });
  }

  /** As {@link #sweep}, for some blobs only. */
  Future<Void> remove(Collection<String> blobs, Set<String> inUse) {
    DiskTask removal =
        () -> {
          for (String sha256 : blobs) {
            deleteIfUnused(sha256, inUse);
          }
        };
    return removal.runOn(upkeep);
  }

  /**
   * Pins are checked before the state, because a pin ends only after the state refers to the blob.
   */
  private long deleteIfUnused(String sha256, Set<String> inUse) throws IOException {
    synchronized (lockOf(sha256)) {
      return pinsOfAll.get() > 0 || pins.containsKey(sha256) || inUse.contains(sha256)
          ? 0
          : deleteIfOlder(path(sha256), Instant.now());
    }
  }

  /** Returns the file's size if the file stays, and otherwise 0. */
  private static long deleteIfOlder(Path file, Instant limit) throws IOException {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      if (attributes.lastModifiedTime().toInstant().isAfter(limit)) {
        return attributes.size();
      }
      Files.delete(file);
      return 0;
    } catch (NoSuchFileException goneMeanwhile) {
      return 0;
    }
  }

  private Object lockOf(String sha256) {
    return locks.get(Math.floorMod(sha256.hashCode(), locks.size()));
  }

  private Future<Void> run(DiskTask task) {
    return task.runOn(quick);
  }
}
