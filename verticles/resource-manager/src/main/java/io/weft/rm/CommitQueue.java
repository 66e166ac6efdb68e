package io.weft.rm;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.weft.engine.state.Entry;
import io.weft.rm.journal.Journal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Holds back what follows from decisions until their entries are committed. One batch is on its way
 * to the journal while the next collects, so deciding never waits and a busy cluster shares each
 * sync.
 */
final class CommitQueue {
  private static final int MAX_WAITING = 100_000;

  private final Context context;
  private final Journal journal;
  private final Runnable beforeBatch;
  private final Consumer<Throwable> onFailure;
  private List<Entry> entries = new ArrayList<>();
  private List<Runnable> afterCommit = new ArrayList<>();
  private boolean busy;

  /** {@code beforeBatch} may add last decisions to a batch that is about to leave. */
  CommitQueue(
      Context context, Journal journal, Runnable beforeBatch, Consumer<Throwable> onFailure) {
    this.context = context;
    this.journal = journal;
    this.beforeBatch = beforeBatch;
    this.onFailure = onFailure;
  }

  boolean isFull() {
    return afterCommit.size() >= MAX_WAITING;
  }

  /** Runs {@code then} once these entries and all earlier ones are committed. */
  void add(List<Entry> decided, Runnable then) {
    entries.addAll(decided);
    afterCommit.add(then);
    if (!busy) {
      busy = true;
      context.runOnContext(later -> sendBatch());
    }
  }

  private void sendBatch() {
    beforeBatch.run();
    List<Entry> batch = entries;
    List<Runnable> waiting = afterCommit;
    entries = new ArrayList<>();
    afterCommit = new ArrayList<>();
    Future.fromCompletionStage(journal.append(batch), context)
        .onComplete(
            committed -> {
              waiting.forEach(Runnable::run);
              busy = !afterCommit.isEmpty();
              if (busy) {
                sendBatch();
              }
            },
            onFailure::accept);
  }
}
