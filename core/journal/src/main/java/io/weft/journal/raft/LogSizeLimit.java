package io.weft.journal.raft;

import io.microraft.impl.RaftNodeImpl;
import io.microraft.impl.log.RaftLog;
import io.weft.journal.Journal;
import io.weft.protocol.Footprint;
import org.apache.commons.lang3.reflect.MethodUtils;

/** Bounds Raft's log in bytes, where MicroRaft only counts its entries. */
final class LogSizeLimit {
  private final RaftNodeImpl node;
  private final RaftLogStore store;
  private final long maxKeptBytes;
  private long snapshotAskedAt;
  private long snapshotSeen;
  private long droppedUntil;

  LogSizeLimit(RaftNodeImpl node, RaftLogStore store, Journal.Settings settings) {
    this.node = node;
    this.store = store;
    this.maxKeptBytes = settings.bytesPerSnapshot() / 4;
  }

  /** Call it after every task. */
  @SuppressWarnings("FutureReturnValueIgnored") // If it fails, the next entry brings another try.
  void enforce() {
    RaftLog log = node.state().log();
    if (log.snapshotIndex() != snapshotSeen) {
      snapshotSeen = log.snapshotIndex();
      dropCovered(log);
    }
    long applied = node.state().lastApplied();
    if (store.wantsSnapshot() && applied > Math.max(snapshotSeen, snapshotAskedAt)) {
      snapshotAskedAt = applied;
      node.takeSnapshot();
    }
  }

  /**
   * MicroRaft keeps some entries that a snapshot covers, for followers that lag a little: up to a
   * tenth of {@code appendsPerSnapshot}, whatever their size. After two snapshots in quick
   * succession, it even takes entries that it has dropped for present.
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
