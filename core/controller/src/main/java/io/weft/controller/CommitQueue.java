package io.weft.controller;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.Refusal;
import io.weft.engine.state.Entry;
import io.weft.journal.LeaderLease;
import io.weft.protocol.Footprint;
import io.weft.protocol.Loop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Holds decisions' replies and effects back until their entries are committed. One batch is on its
 * way to the journal while the next collects, so deciding never waits, and on a busy cluster many
 * decisions share each sync.
 */
final class CommitQueue {
  private static final int MAX_WAITING = 100_000;

  private final Loop loop;
  private final LeaderLease lease;
  private final long maxBytes;
  private final Runnable beforeBatch;
  private final Deque<Promise<Void>> waiting = new ArrayDeque<>();
  private List<Entry> entries = new ArrayList<>();
  private long waitingBytes;
  private volatile long confirmedAtMillis;
  private boolean busy;
  private boolean abandoned;

  /** {@code beforeBatch} may add last decisions to a batch that is about to leave. */
  CommitQueue(Loop loop, LeaderLease lease, long maxBytes, Runnable beforeBatch) {
    this.loop = loop;
    this.lease = lease;
    this.maxBytes = maxBytes;
    this.beforeBatch = beforeBatch;
  }

  boolean isFull() {
    return waiting.size() >= MAX_WAITING;
  }

  boolean isOverByteLimit() {
    return waitingBytes >= maxBytes;
  }

  boolean isBehind() {
    return waitingBytes >= maxBytes / 8;
  }

  /**
   * The time since the last committed batch was sent. The commit proves that no other epoch had
   * begun by then. Any thread may call this.
   */
  long millisSinceConfirmed() {
    return loop.uptimeMillis() - confirmedAtMillis;
  }

  /** Completes once these entries and all earlier ones are committed. */
  Future<Void> add(List<Entry> decided) {
    Promise<Void> committed = Promise.promise();
    entries.addAll(decided);
    waitingBytes += decided.isEmpty() ? 0 : Footprint.of(decided);
    waiting.add(committed);
    if (!busy) {
      busy = true;
      loop.execute(this::sendBatch);
    }
    return committed.future();
  }

  /** Fails every waiting decision. Their entries may still be committed. */
  void abandon(Refusal reason) {
    abandoned = true;
    while (!waiting.isEmpty()) {
      waiting.remove().fail(reason);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failed append ends the lease.
  private void sendBatch() {
    if (abandoned) {
      return;
    }
    beforeBatch.run();
    List<Entry> batch = entries;
    entries = new ArrayList<>();
    int covered = waiting.size();
    long bytes = waitingBytes;
    long sentAtMillis = loop.uptimeMillis();
    lease.append(batch).thenRunAsync(() -> release(covered, bytes, sentAtMillis), loop::execute);
  }

  private void release(int covered, long bytes, long sentAtMillis) {
    waitingBytes -= bytes;
    confirmedAtMillis = sentAtMillis;
    for (int left = covered; left > 0 && !abandoned; left--) {
      waiting.remove().complete();
    }
    busy = !waiting.isEmpty();
    if (busy) {
      sendBatch();
    }
  }
}
