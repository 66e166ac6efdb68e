package io.weft.engine.state;

import static io.weft.engine.state.StoredBlob.UNMEASURED;
import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Task;
import io.weft.engine.state.BlobAccount.Kind;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Every upload, output and log bundle that the state refers to, with its size and its holders. The
 * index follows each change of the state, so no query needs a walk over the apps.
 *
 * <p>{@link #inUse} and {@link #unmeasured} may be read from any thread. So an entry adds its new
 * references before it removes the old ones, and a blob that stays in use is never seen as unused.
 */
public final class BlobIndex {
  private static final long BLOCK_BYTES = 4096;
  private static final int SIZES_PER_IMAGE = 1000;

  private final Map<String, StoredBlob> blobs = new ConcurrentSkipListMap<>();
  private final Map<String, BlobAccount> byUser = new TreeMap<>();
  private final Map<AppId, BlobAccount> byApp = new HashMap<>();

  /** The outputs of containers whose exits have not been reported yet. */
  private final Map<ContainerId, Entry.OutputStored> unreported = new TreeMap<>();

  /**
   * Rounds a size up to whole disk blocks. Otherwise many tiny files could fill a disk within a
   * quota.
   */
  public static long onDisk(long bytes) {
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
  }

  /** The hashes of all blobs, as a live view. */
  public Set<String> inUse() {
    return Collections.unmodifiableSet(blobs.keySet());
  }

  /** The blobs whose size is not in the journal. Release 0.1.0 journaled no sizes. */
  public Stream<String> unmeasured() {
    return blobs.values().stream()
        .filter(blob -> blob.bytes == UNMEASURED)
        .map(blob -> blob.sha256);
  }

  /** The users who hold any blob, sorted by name. */
  public Set<String> users() {
    return Collections.unmodifiableSet(byUser.keySet());
  }

  public BlobAccount of(String user) {
    return byUser.getOrDefault(user, new BlobAccount());
  }

  public BlobAccount of(App app) {
    return byApp.getOrDefault(app.id(), new BlobAccount());
  }

  public boolean holds(BlobAccount account, Kind kind, String sha256) {
    StoredBlob blob = blobs.get(sha256);
    return blob != null && account.holds(kind, blob);
  }

  public List<String> heldBy(App app, Kind kind) {
    return of(app).blobs(kind).stream().map(blob -> blob.sha256).toList();
  }

  /** Lets a user hold an upload that no app names yet. */
  void claim(Entry.Uploaded upload) {
    StoredBlob blob = blob(upload.sha256(), upload.bytes() == 0 ? UNMEASURED : upload.bytes());
    hold(upload.user(), Kind.UPLOAD, blob);
  }

  /** Lets a user hold an upload for a schedule. */
  void claim(String user, String sha256) {
    hold(user, Kind.UPLOAD, blob(sha256, UNMEASURED));
  }

  void unclaim(String user, String sha256) {
    release(user, Kind.UPLOAD, existing(sha256));
  }

  /** Call this when an app is added, and whenever the uploads that it names change. */
  void onRevised(App app) {
    List<StoredBlob> before = of(app).blobs(Kind.UPLOAD);
    app.uploads().distinct().forEach(sha256 -> hold(app, Kind.UPLOAD, blob(sha256, UNMEASURED)));
    before.forEach(blob -> release(app, Kind.UPLOAD, blob));
  }

  void onOutputStored(App app, Entry.OutputStored output) {
    hold(app, Kind.OUTPUT, blob(output.sha256(), output.bytes()));
    Entry.OutputStored earlier = unreported.put(output.container(), output);
    if (earlier != null) {
      release(app, Kind.OUTPUT, existing(earlier.sha256()));
    }
  }

  /** Call this after the ended container has been put into its app. */
  void onContainerEnded(App app, Container container) {
    Exit exit = requireNonNull(container.exit());
    if (exit.saved() != null) {
      hold(app, Kind.OUTPUT, blob(exit.saved(), UNMEASURED));
      if (!exit.succeeded() && container.task() != null) {
        dropOlderCheckpoint(app, container, container.task());
      }
    }
    Entry.OutputStored stored = unreported.remove(container.id());
    if (stored != null) {
      release(app, Kind.OUTPUT, existing(stored.sha256()));
    }
  }

  void onLogsChanged(App app, Entry.LogsChanged change) {
    change.added().forEach(bundle -> hold(app, Kind.LOG, blob(bundle.sha256(), bundle.bytes())));
    change.dropped().stream()
        .filter(blobs::containsKey)
        .forEach(sha256 -> release(app, Kind.LOG, existing(sha256)));
  }

  void forget(App app) {
    BlobAccount account = of(app);
    byApp.remove(app.id());
    for (Kind kind : Kind.values()) {
      account.blobs(kind).forEach(blob -> release(app.user(), kind, blob));
    }
  }

  /** A snapshot begins with the sizes, so these blobs may have no holder yet. */
  void onMeasured(Entry.BlobsMeasured entry) {
    entry.bytes().forEach((sha256, bytes) -> blob(sha256, bytes).bytes = bytes);
    byUser.values().forEach(BlobAccount::recount);
    byApp.values().forEach(BlobAccount::recount);
  }

  void snapshotSizes(Consumer<Entry> entries) {
    Map<String, Long> sizes = new TreeMap<>();
    for (StoredBlob blob : blobs.values()) {
      if (blob.bytes != UNMEASURED) {
        sizes.put(blob.sha256, blob.bytes);
      }
      if (sizes.size() == SIZES_PER_IMAGE) {
        entries.accept(new Entry.BlobsMeasured(sizes));
        sizes = new TreeMap<>();
      }
    }
    if (!sizes.isEmpty()) {
      entries.accept(new Entry.BlobsMeasured(sizes));
    }
  }

  void snapshotUnreported(Consumer<Entry> entries) {
    unreported.values().forEach(entries);
  }

  /** Only a task's newest checkpoint is kept, since the next attempt starts from that. */
  private void dropOlderCheckpoint(App app, Container added, Task task) {
    List<Container> checkpoints =
        app.containers().withSavedFiles(task.name(), task.index(), task.index()).stream()
            .filter(each -> !requireNonNull(each.exit()).succeeded())
            .toList();
    if (checkpoints.size() > 1) {
      boolean youngest = checkpoints.get(checkpoints.size() - 1).id().equals(added.id());
      Container older = youngest ? checkpoints.get(checkpoints.size() - 2) : added;
      release(app, Kind.OUTPUT, existing(requireNonNull(requireNonNull(older.exit()).saved())));
    }
  }

  private StoredBlob blob(String sha256, long bytesIfNew) {
    StoredBlob blob = blobs.get(sha256);
    if (blob == null) {
      blob = new StoredBlob(sha256, bytesIfNew);
      blobs.put(sha256, blob);
    }
    return blob;
  }

  private StoredBlob existing(String sha256) {
    return requireNonNull(blobs.get(sha256));
  }

  private void hold(App app, Kind kind, StoredBlob blob) {
    if (byApp.computeIfAbsent(app.id(), first -> new BlobAccount()).add(kind, blob)) {
      hold(app.user(), kind, blob);
    }
  }

  private void release(App app, Kind kind, StoredBlob blob) {
    if (of(app).remove(kind, blob)) {
      release(app.user(), kind, blob);
    }
  }

  private void hold(String user, Kind kind, StoredBlob blob) {
    byUser.computeIfAbsent(user, first -> new BlobAccount()).add(kind, blob);
    blob.holders++;
  }

  private void release(String user, Kind kind, StoredBlob blob) {
    BlobAccount account = of(user);
    if (account.remove(kind, blob) && account.isEmpty()) {
      byUser.remove(user);
    }
    if (--blob.holders == 0) {
      blobs.remove(blob.sha256);
    }
  }
}
