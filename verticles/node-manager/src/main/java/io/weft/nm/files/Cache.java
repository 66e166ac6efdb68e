package io.weft.nm.files;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.WorkerExecutor;
import io.weft.api.Sizes;
import io.weft.cluster.Disk;
import io.weft.cluster.DiskTask;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/**
 * Files and unpacked archives by key. Each is made once, however many want it at a time, and beyond
 * a size the least recently used go. Use it on the node's context.
 *
 * <p>Each copy has a name of its own, so one that is being removed never meets its successor.
 */
public final class Cache {
  private static final Pattern WHOLE_FILE = Pattern.compile("(.+)\\.[0-9a-f-]{36}");
  private static final String DRAFT = ".draft";

  /** A file takes a block, however small it is. */
  private static final long MIN_BYTES = 4 * Sizes.KIB;

  private static final class Copy {
    final Promise<Path> ready = Promise.promise();
    long bytes;
    int users;
  }

  /** The least recently used first. */
  private final Map<String, Copy> copies = new LinkedHashMap<>(16, 0.75f, true);

  private final Path folder;
  private final long maxBytes;
  private final WorkerExecutor workers;
  private long bytes;

  public Cache(Path folder, long maxBytes, WorkerExecutor workers) {
    this.folder = folder;
    this.maxBytes = maxBytes;
    this.workers = workers;
  }

  /**
   * Takes on an earlier NodeManager's files. Its folders go, since they were never synced. Call it
   * first; it blocks.
   */
  public void load() throws IOException {
    List<Path> oldestFirst = new ArrayList<>(Disk.list(folder));
    oldestFirst.sort(Comparator.comparingLong(path -> path.toFile().lastModified()));
    for (Path path : oldestFirst) {
      Matcher name = WHOLE_FILE.matcher(path.getFileName().toString());
      if (name.matches() && Files.isRegularFile(path) && !copies.containsKey(name.group(1))) {
        Copy copy = new Copy();
        copies.put(name.group(1), copy);
        finish(copy, path, Files.size(path));
      } else {
        Disk.deleteTree(path);
      }
    }
  }

  /** Frees what no container is being given just now, down to a size. */
  public void trimTo(long targetBytes) {
    for (Iterator<Copy> oldest = copies.values().iterator();
        bytes > targetBytes && oldest.hasNext(); ) {
      Copy copy = oldest.next();
      if (copy.users == 0) {
        oldest.remove();
        discard(copy);
      }
    }
  }

  /**
   * Keeps a copy in place while {@code action} uses it.
   *
   * @param maker writes a file or a folder at the path that it is given, and returns its size
   */
  <T> Future<T> use(
      String key, Function<Path, Future<Long>> maker, Function<Path, Future<T>> action) {
    Copy known = copies.get(key);
    Copy copy = known == null ? new Copy() : known;
    copy.users++;
    if (known == null) {
      copies.put(key, copy);
      make(key, copy, maker);
    }
    return copy.ready
        .future()
        .compose(action)
        .onComplete(
            used -> {
              copy.users--;
              // Someone may have emptied the folder by hand.
              if (used.cause() instanceof NoSuchFileException && copies.remove(key, copy)) {
                discard(copy);
              }
              trimTo(maxBytes);
            });
  }

  private void make(String key, Copy copy, Function<Path, Future<Long>> maker) {
    Path path = folder.resolve(key + "." + UUID.randomUUID());
    Path draft = Path.of(path + DRAFT);
    DiskTask commit = () -> Disk.commit(draft, path);
    Future.succeededFuture(draft)
        .compose(maker)
        .compose(size -> commit.runOn(workers).map(size))
        .onComplete(
            size -> finish(copy, path, size),
            cause -> {
              copies.remove(key, copy);
              remove(draft);
              copy.ready.fail(cause);
            });
  }

  private void finish(Copy copy, Path path, long size) {
    copy.bytes = Math.max(MIN_BYTES, size);
    bytes += copy.bytes;
    copy.ready.complete(path);
  }

  private void discard(Copy copy) {
    bytes -= copy.bytes;
    copy.ready.future().onSuccess(this::remove);
  }

  private void remove(Path path) {
    DiskTask removal = () -> Disk.deleteTree(path);
    removal
        .runOn(workers)
        .onFailure(
            cause ->
                LoggerFactory.getLogger(Cache.class)
                    .warn("cannot remove {}", IoErrors.describe(cause)));
  }
}
