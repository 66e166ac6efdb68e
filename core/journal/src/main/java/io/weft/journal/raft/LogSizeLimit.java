package io.weft.journal.raft;

import io.microraft.impl.RaftNodeImpl;
import io.microraft.impl.log.RaftLog;
import io.weft.protocol.Footprint;
import org.apache.commons.lang3.reflect.MethodUtils;

/** Bounds the size of Raft's log in bytes. MicroRaft only bounds the number of entries. */
final class LogSizeLimit {
  private final RaftNodeImpl node;
  private final RaftLogStore store;
  private final long maxKeptBytes;
  private long requestedSnapshotIndex;
  private long lastSnapshotIndex;
  private long droppedUntil;

  LogSizeLimit(RaftNodeImpl node, RaftLogStore store, JournalSettings settings) {
    this.node = node;
    this.store = store;
    this.maxKeptBytes = settings.bytesPerSnapshot() / 4;
  }

  /** Takes a snapshot or drops old entries if need be. Call this after every task. */
  @SuppressWarnings("FutureReturnValueIgnored") // After a failure, the next entry tries again.
  void enforce() {
    RaftLog log = node.state().log();
    if (log.snapshotIndex() != lastSnapshotIndex) {
      lastSnapshotIndex = log.snapshotIndex();
      dropCovered(log);
    }
    long applied = node.state().lastApplied();
    if (store.wantsSnapshot() && applied > Math.max(lastSnapshotIndex, requestedSnapshotIndex)) {
      requestedSnapshotIndex = applied;
      node.takeSnapshot();
    }
  }

  /**
   * Drops entries that the last snapshot covers. MicroRaft keeps some of them for followers that
   * lag a little: up to a tenth of {@code appendsPerSnapshot}, whatever their size. After two
   * snapshots in quick succession, it even believes that it still has entries which it has dropped.
   */
  private void dropCovered(RaftLog log) {
    long index = log.snapshotIndex();
    for (long kept = 0; index > droppedUntil && log.containsLogEntry(index); index--) {
      kept += Footprint.of(log.getLogEntry(index).getOperation());
      if (kept > maxKeptBytes) {
        break;
      }
    }
    droppedUntil = index;
    try {
      MethodUtils.invokeMethod(log, true, "truncateLogEntriesUntil", index);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("this version of MicroRaft cannot shorten its log", e);
    }
  }
}
