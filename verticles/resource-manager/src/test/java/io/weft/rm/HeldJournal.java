package io.weft.rm;

import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.journal.LeaderLease;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** A lead whose commits a test can hold up. */
final class HeldJournal implements LeaderLease {
  final CompletableFuture<Void> ended = new CompletableFuture<>();
  final List<List<Entry>> appended = new CopyOnWriteArrayList<>();
  volatile CompletableFuture<Void> commit = CompletableFuture.completedFuture(null);

  @Override
  public long epoch() {
    return 7;
  }

  @Override
  public ClusterState state() {
    return new ClusterState();
  }

  @Override
  public CompletableFuture<?> ended() {
    return ended;
  }

  @Override
  public CompletableFuture<?> append(List<Entry> entries) {
    if (entries.isEmpty()) {
      return CompletableFuture.completedFuture(null);
    }
    CompletableFuture<Void> result = commit;
    appended.add(entries);
    return result;
  }
}
