package io.weft.simulator;

import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.journal.LeaderLease;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** A lease with those {@link Flaw}s that lie between the engine and the journal. */
record FlawedLease(LeaderLease lease, Set<Flaw> flaws) implements LeaderLease {
  @Override
  public long epoch() {
    return lease.epoch();
  }

  @Override
  public ClusterState state() {
    return lease.state();
  }

  @Override
  public CompletableFuture<?> append(List<Entry> entries) {
    CompletableFuture<?> committed =
        lease.append(entries.stream().filter(this::isJournaled).toList());
    return flaws.contains(Flaw.NO_FENCING) ? committed.handle((done, deposed) -> true) : committed;
  }

  @Override
  public CompletableFuture<?> ended() {
    return flaws.contains(Flaw.NO_FENCING) ? new CompletableFuture<>() : lease.ended();
  }

  private boolean isJournaled(Entry entry) {
    return !(entry instanceof Entry.ScheduleAdvanced && flaws.contains(Flaw.NO_SCHEDULE_MARK));
  }
}
