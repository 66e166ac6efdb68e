package io.weft.journal;

import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The right to decide and append, for as long as a majority grants it. */
public interface LeaderLease {
  long epoch();

  /** All that was committed before. This copy is the holder's to change. */
  ClusterState state();

  /**
   * Completes once the entries are committed. With none, it confirms the lead. The caller waits for
   * one append before it begins the next. One that fails may still be committed, and ends the lead.
   */
  CompletableFuture<?> append(List<Entry> entries);

  /** Completes on the journal's thread. The holder must then give up its state. */
  CompletableFuture<?> ended();
}
