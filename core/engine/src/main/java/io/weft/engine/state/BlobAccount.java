package io.weft.engine.state;

import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The blobs that one user or one app holds. A blob counts once, however often it is named. */
public final class BlobAccount {
  /** What a blob is kept for. A checkpoint counts as an output. */
  public enum Kind {
    UPLOAD,
    OUTPUT,
    LOG
  }

  private final Map<Kind, Map<StoredBlob, Integer>> references = new EnumMap<>(Kind.class);
  private final long[] bytes = new long[Kind.values().length];

  /** The disk space that all the blobs take. */
  public long bytes() {
    return bytes(Kind.UPLOAD) + bytes(Kind.OUTPUT) + bytes(Kind.LOG);
  }

  @SuppressWarnings("EnumOrdinal") // The ordinal is only an array index.
  public long bytes(Kind kind) {
    return bytes[kind.ordinal()];
  }

  boolean isEmpty() {
    return references.values().stream().allMatch(Map::isEmpty);
  }

  boolean holds(Kind kind, StoredBlob blob) {
    return references.getOrDefault(kind, Map.of()).containsKey(blob);
  }

  /** Returns a copy. */
  List<StoredBlob> blobs(Kind kind) {
    return List.copyOf(references.getOrDefault(kind, Map.of()).keySet());
  }

  /** Returns whether this is the account's first reference to the blob. */
  boolean add(Kind kind, StoredBlob blob) {
    boolean first = of(kind).merge(blob, 1, Integer::sum) == 1;
    if (first) {
      charge(kind, blob.bytesOnDisk());
    }
    return first;
  }

  /** Returns whether this was the account's last reference to the blob. */
  boolean remove(Kind kind, StoredBlob blob) {
    of(kind).computeIfPresent(blob, (same, count) -> count - 1);
    boolean last = of(kind).remove(blob, 0);
    if (last) {
      charge(kind, -blob.bytesOnDisk());
    }
    return last;
  }

  /** Call this after the sizes of blobs have changed. */
  void recount() {
    references.forEach(
        (kind, held) ->
            charge(
                kind,
                held.keySet().stream().mapToLong(StoredBlob::bytesOnDisk).sum() - bytes(kind)));
  }

  private Map<StoredBlob, Integer> of(Kind kind) {
    return references.computeIfAbsent(kind, first -> new LinkedHashMap<>());
  }

  @SuppressWarnings("EnumOrdinal") // The ordinal is only an array index.
  private void charge(Kind kind, long more) {
    bytes[kind.ordinal()] += more;
  }
}
