package io.weft.nm.files;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.WorkerExecutor;
import io.weft.api.ContainerId;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.DiskTask;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Caches files and unpacked archives by key. Each entry is made once, however many containers want
 * it at a time. An entry is made again if something else has changed it on the disk. Use it on the
 * node's context.
 *
 * <p>A key begins with its owner and a dash. When the cache is too large, the owner who holds the
 * most loses the entries that were used least recently.
 *
 * <p>An image is a <i>sealed</i> folder. It is synced before it counts, so it outlasts a restart.
 * Its size is noted in it, so it is never walked again. A container holds it for its whole life.
 *
 * <p>Each entry has a unique file name, so an entry that is being removed never collides with its
 * successor.
 */
public final class FileCache {
  /** How the key of a sealed folder ends. */
  static final String SEALED = "-sealed";

  private static final Logger LOG = LoggerFactory.getLogger(FileCache.class);
  private static final Pattern WHOLE_FILE = Pattern.compile("(.+)\\.[0-9a-f-]{36}");
  private static final String DRAFT = ".draft";

  private static final class Entry {
    final Promise<Fingerprint> ready = Promise.promise();
    final String key;
    final Path path;
    long bytes;
    int users;

    Entry(String key, Path path) {
      this.key = key;
      this.path = path;
    }

    String owner() {
      return key.split("-", 2)[0];
    }

    boolean isSealed() {
      return key.endsWith(SEALED);
    }

    /** This blocks. */
    Fingerprint fingerprint() throws IOException {
      return isSealed() ? Fingerprint.ofSealed(path) : Fingerprint.of(path);
    }
  }

  private static final class Changed extends IOException {
    private static final long serialVersionUID = 1;

    Changed(Path path) {
      super("something other than Weft has changed " + path);
    }
  }

  /** The least recently used entry comes first. */
  private final Map<String, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);

  private final Map<ContainerId, Entry> holds = new HashMap<>();
  private final Path folder;
  private final long maxBytes;
  private final WorkerExecutor workers;
  private long bytes;

  public FileCache(Path folder, long maxBytes, WorkerExecutor workers) {
    this.folder = folder;
    this.maxBytes = maxBytes;
    this.workers = workers;
  }

  /**
   * Loads an earlier NodeManager's files and images. Its unpacked archives are removed, since they
   * were never synced. Call this first; it blocks.
   */
  public void load() throws IOException {
    List<Path> oldestFirst = new ArrayList<>(Disk.list(folder));
    oldestFirst.sort(Comparator.comparingLong(path -> path.toFile().lastModified()));
    for (Path path : oldestFirst) {
      Matcher name = WHOLE_FILE.matcher(path.getFileName().toString());
      Entry entry = name.matches() ? new Entry(name.group(1), path) : null;
      if (entry != null
          && (entry.isSealed() ? Fingerprint.isSealed(path) : Files.isRegularFile(path))
          && entries.putIfAbsent(entry.key, entry) == null) {
        finish(entry, entry.fingerprint());
      } else {
        Disk.deleteTree(path);
      }
    }
  }

  /** Keeps an adopted container's image. Call this before anything trims the cache. */
  public void adopt(ContainerId holder, @Nullable String key) {
    Entry entry = entries.get(key);
    if (entry != null && holds.putIfAbsent(holder, entry) == null) {
      entry.users++;
    }
  }

  /** Ends a container's hold, if it has one. */
  public void release(ContainerId holder) {
    Entry entry = holds.remove(holder);
    if (entry != null) {
      entry.users--;
      trimTo(maxBytes);
    }
  }

  /**
   * Removes entries that are not in use, until the cache is down to {@code targetBytes}. The result
   * completes once the entries are off the disk.
   */
  public Future<?> trimTo(long targetBytes) {
    if (bytes <= targetBytes) {
      return Future.succeededFuture();
    }
    Map<String, Long> held = new HashMap<>();
    Map<String, Deque<Entry>> idle = new TreeMap<>();
    for (Entry entry : entries.values()) {
      held.merge(entry.owner(), entry.bytes, Long::sum);
      if (entry.users == 0) {
        idle.computeIfAbsent(entry.owner(), first -> new ArrayDeque<>()).add(entry);
      }
    }
    List<Future<?>> removals = new ArrayList<>();
    long inUse = 0;
    while (bytes - inUse > targetBytes && !held.isEmpty()) {
      String largest = Collections.max(held.entrySet(), Map.Entry.comparingByValue()).getKey();
      Entry oldest = idle.getOrDefault(largest, new ArrayDeque<>()).poll();
      if (oldest != null) {
        held.merge(largest, -oldest.bytes, Long::sum);
        removals.add(discard(oldest));
      } else {
        // This owner's remaining entries can go once they are not in use, so other owners lose
        // nothing for them.
        inUse += requireNonNull(held.remove(largest));
      }
    }
    return Future.join(removals).otherwiseEmpty();
  }

  /**
   * Keeps an entry in place while {@code action} uses it. If the entry turns out to have changed,
   * it is made again. An action on a folder may then run twice, and must undo its first run.
   *
   * @param maker writes a file or a folder at the path that it is given
   */
  <T> Future<T> use(String key, Function<Path, Future<?>> maker, Function<Path, Future<T>> action) {
    return useOnce(key, maker, action)
        .recover(
            cause ->
                cause instanceof Changed
                    ? useOnce(key, maker, action)
                    : Future.failedFuture(cause));
  }

  /**
   * Like {@link #use} for a sealed folder, which then stays in place until {@link #release}.
   *
   * @param maker writes the folder, and ends with {@link Fingerprint#seal}
   */
  <T> Future<T> hold(
      ContainerId holder,
      String key,
      Function<Path, Future<?>> maker,
      Function<Path, Future<T>> action) {
    return use(key, maker, path -> action.apply(path).andThen(done -> adopt(holder, key)));
  }

  private <T> Future<T> useOnce(
      String key, Function<Path, Future<?>> maker, Function<Path, Future<T>> action) {
    Entry known = entries.get(key);
    Entry entry =
        known == null ? new Entry(key, folder.resolve(key + "." + UUID.randomUUID())) : known;
    entry.users++;
    if (known == null) {
      entries.put(key, entry);
      make(entry, maker);
    }
    return entry
        .ready
        .future()
        .compose(made -> checked(entry, made, action))
        .andThen(
            used -> {
              entry.users--;
              trimTo(maxBytes);
            });
  }

  /**
   * A file stays whole for whoever has opened it, so a file is checked before the action. A folder
   * can lose a file while it is being copied, so a folder is checked afterwards.
   */
  private <T> Future<T> checked(Entry entry, Fingerprint made, Function<Path, Future<T>> action) {
    Future<Void> before = made.folder() ? Future.succeededFuture() : verify(entry, made);
    Future<T> used = before.compose(intact -> action.apply(entry.path));
    return used.transform(
        done ->
            made.folder() || done.failed() ? verify(entry, made).compose(intact -> used) : used);
  }

  private Future<Void> verify(Entry entry, Fingerprint made) {
    return workers
        .executeBlocking(entry::fingerprint, false)
        .transform(
            now -> {
              if (made.equals(now.result())) {
                return Future.succeededFuture();
              }
              if (entry.equals(entries.get(entry.key))) {
                LOG.warn("{} has changed or gone, and is made again", entry.path);
                discard(entry);
              }
              return Future.failedFuture(new Changed(entry.path));
            });
  }

  private void make(Entry entry, Function<Path, Future<?>> maker) {
    Path draft = Path.of(entry.path + DRAFT);
    // A cleaner of old files may have removed the folder itself.
    workers
        .executeBlocking(() -> Disk.createPrivateFolder(folder), false)
        .compose(there -> maker.apply(draft).mapEmpty())
        .compose(
            written ->
                workers.executeBlocking(
                    () -> {
                      Disk.commit(draft, entry.path);
                      return entry.fingerprint();
                    },
                    false))
        .onComplete(
            made -> finish(entry, made),
            cause -> {
              entries.remove(entry.key, entry);
              remove(draft);
              remove(entry.path);
              entry.ready.fail(cause);
            });
  }

  private void finish(Entry entry, Fingerprint made) {
    entry.bytes = made.bytes();
    bytes += entry.bytes;
    entry.ready.complete(made);
  }

  private Future<Void> discard(Entry entry) {
    entries.remove(entry.key);
    bytes -= entry.bytes;
    if (!entry.isSealed()) {
      return remove(entry.path);
    }
    // A crash during the removal must not leave half a tree under a whole one's name.
    Path draft = Path.of(entry.path + DRAFT);
    DiskTask unsealing = () -> Disk.commit(entry.path, draft);
    return unsealing
        .runOn(workers)
        .transform(moved -> remove(moved.succeeded() ? draft : entry.path));
  }

  private Future<Void> remove(Path path) {
    DiskTask removal = () -> Disk.deleteTree(path);
    return removal
        .runOn(workers)
        .onFailure(cause -> LOG.warn("cannot remove {}", IoErrors.describe(cause)));
  }
}
