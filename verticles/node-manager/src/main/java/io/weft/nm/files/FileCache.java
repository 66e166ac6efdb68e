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
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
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
import java.util.stream.Stream;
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

  /** Entries that have changed on the disk. Each stays until its last user has left. */
  private final List<Entry> retired = new ArrayList<>();

  private final Map<ContainerId, List<Entry>> holds = new HashMap<>();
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
      } else if (entry != null && entry.isSealed()) {
        retired.add(entry);
      } else {
        Disk.deleteTree(path);
      }
    }
  }

  /**
   * Keeps an adopted container's image, and its retired forerunners, on any of which the container
   * may run. Call this before anything trims the cache.
   */
  public void adopt(ContainerId holder, @Nullable String key) {
    Stream.concat(Stream.ofNullable(entries.get(key)), retired.stream())
        .filter(entry -> entry.key.equals(key))
        .forEach(entry -> addHold(holder, entry));
  }

  /** Ends a container's hold, if it has one. */
  public void release(ContainerId holder) {
    List<Entry> held = holds.remove(holder);
    if (held != null) {
      held.forEach(entry -> entry.users--);
      trimTo(maxBytes);
    }
  }

  /**
   * Removes entries that are not in use, until the cache is down to {@code targetBytes}. The result
   * completes once the entries are off the disk.
   */
  public Future<?> trimTo(long targetBytes) {
    List<Future<?>> removals = new ArrayList<>();
    retired.stream().filter(entry -> entry.users == 0).map(this::delete).forEach(removals::add);
    retired.removeIf(entry -> entry.users == 0);
    if (bytes <= targetBytes) {
      return Future.join(removals).otherwiseEmpty();
    }
    Map<String, Long> held = new HashMap<>();
    Map<String, Deque<Entry>> idle = new TreeMap<>();
    for (Entry entry : entries.values()) {
      held.merge(entry.owner(), entry.bytes, Long::sum);
      if (entry.users == 0) {
        idle.computeIfAbsent(entry.owner(), first -> new ArrayDeque<>()).add(entry);
      }
    }
    long inUse = 0;
    while (bytes - inUse > targetBytes && !held.isEmpty()) {
      String largest = Collections.max(held.entrySet(), Map.Entry.comparingByValue()).getKey();
      Entry oldest = idle.getOrDefault(largest, new ArrayDeque<>()).poll();
      if (oldest != null) {
        held.merge(largest, -oldest.bytes, Long::sum);
        forget(oldest);
        removals.add(delete(oldest));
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
    return useIntact(key, maker, entry -> action.apply(entry.path));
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
    return useIntact(
        key,
        maker,
        entry ->
            action
                .apply(entry.path)
                .map(
                    result -> {
                      addHold(holder, entry);
                      return result;
                    }));
  }

  private void addHold(ContainerId holder, Entry entry) {
    holds.computeIfAbsent(holder, first -> new ArrayList<>()).add(entry);
    entry.users++;
  }

  private <T> Future<T> useIntact(
      String key, Function<Path, Future<?>> maker, Function<Entry, Future<T>> action) {
    return useOnce(key, maker, action)
        .recover(
            cause ->
                cause instanceof Changed
                    ? useOnce(key, maker, action)
                    : Future.failedFuture(cause));
  }

  private <T> Future<T> useOnce(
      String key, Function<Path, Future<?>> maker, Function<Entry, Future<T>> action) {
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
  private <T> Future<T> checked(Entry entry, Fingerprint made, Function<Entry, Future<T>> action) {
    Future<Void> before = made.folder() ? Future.succeededFuture() : verify(entry, made);
    Future<T> used = before.compose(intact -> action.apply(entry));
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
              // An error such as too many open files says nothing about the entry.
              if (now.failed()
                  && !(now.cause() instanceof NoSuchFileException
                      || now.cause() instanceof NotDirectoryException)) {
                return Future.failedFuture(now.cause());
              }
              return retire(entry).transform(done -> Future.failedFuture(new Changed(entry.path)));
            });
  }

  /** A sealed folder loses its seal, so that the next NodeManager does not take it for whole. */
  private Future<Void> retire(Entry entry) {
    if (!entry.equals(entries.get(entry.key))) {
      return Future.succeededFuture();
    }
    LOG.warn("{} has changed or gone, and is made again", entry.path);
    forget(entry);
    retired.add(entry);
    DiskTask unsealing = () -> Fingerprint.unseal(entry.path);
    return entry.isSealed() ? unsealing.runOn(workers) : Future.succeededFuture();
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

  private void forget(Entry entry) {
    entries.remove(entry.key);
    bytes -= entry.bytes;
  }

  private Future<Void> delete(Entry entry) {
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
