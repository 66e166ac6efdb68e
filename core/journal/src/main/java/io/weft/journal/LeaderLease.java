package io.weft.journal;

import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The leader's right to decide and to append entries. It lasts for one term at most, and only while
 * a quorum follows the leader.
 */
public interface LeaderLease {
  long epoch();

  /** A copy of the state that was committed before this lease began. The holder may change it. */
  ClusterState state();

  /**
   * Appends entries, and completes once they are committed. An empty list only confirms that this
   * member is still the leader. The caller must wait for each append before it begins the next. A
   * failed append ends the lease, though its entries may still be committed.
   */
  CompletableFuture<?> append(List<Entry> entries);

  /**
   * Completes, on the journal's thread, when the lease ends. The holder must then discard its
   * state.
   */
  CompletableFuture<?> ended();
}
