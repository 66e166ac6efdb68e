package io.weft.journal.raft;

import io.weft.protocol.FeatureLevel;
import io.weft.protocol.Keyring;
import java.time.Duration;

/**
 * The settings of one member of the journal's group.
 *
 * @param name the member's name, which is the {@code id} in its ResourceManager's settings
 * @param keys the keys of the member's files
 * @param size how many members its settings list. A new group begins with that many, and a member
 *     joins only a group that has fewer. From then on, the journal says who the members are.
 * @param timeout how long a leader may be silent before the others elect another
 * @param appendsPerSnapshot bounds the size of the file, and the replay at a restart
 * @param bytesPerSnapshot bounds the heap that the appends since the last snapshot take
 * @param featureLevel the member stores nothing of a cluster that is at a higher level
 */
public record JournalSettings(
    String name,
    Keyring keys,
    int size,
    Duration timeout,
    int appendsPerSnapshot,
    long bytesPerSnapshot,
    int featureLevel) {
  /** By default, a snapshot is taken early if the appends are larger than this on average. */
  private static final long BYTES_PER_APPEND = 16 * 1024;

  public JournalSettings(
      String name, Keyring keys, int size, Duration timeout, int appendsPerSnapshot) {
    this(
        name,
        keys,
        size,
        timeout,
        appendsPerSnapshot,
        appendsPerSnapshot * BYTES_PER_APPEND,
        FeatureLevel.LATEST);
  }

  /** Limits the appends since the last snapshot to a sixteenth of the heap. */
  public JournalSettings within(long heapBytes) {
    return new JournalSettings(
        name,
        keys,
        size,
        timeout,
        appendsPerSnapshot,
        Math.min(bytesPerSnapshot, heapBytes / 16),
        featureLevel);
  }

  public JournalSettings atFeatureLevel(int level) {
    return new JournalSettings(
        name, keys, size, timeout, appendsPerSnapshot, bytesPerSnapshot, level);
  }
}
