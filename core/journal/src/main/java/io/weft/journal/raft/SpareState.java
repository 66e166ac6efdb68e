package io.weft.journal.raft;

import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.protocol.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A second copy of the committed state, kept ready for the next engine. Copying a large state takes
 * most of a second, which would delay a takeover and stall the journal's thread.
 */
public final class SpareState {
  private @Nullable ClusterState ready;

  /** The entries committed since the copying began, or null if no copy is being made. */
  private @Nullable List<Entry> missed;

  private long generation;

  void apply(List<Entry> entries) {
    if (ready != null) {
      entries.forEach(ready::apply);
    } else if (missed != null) {
      missed.addAll(entries);
    }
  }

  /** Begins to make a copy in the background, unless one is ready or being made. */
  public void prepare(ClusterState committed, Loop loop) {
    if (ready != null || missed != null) {
      return;
    }
    List<Image> snapshot = committed.snapshot();
    List<Entry> since = new ArrayList<>();
    long begun = generation;
    missed = since;
    loop.offload(
        () -> {
          ClusterState copy = ClusterState.restore(snapshot);
          loop.execute(
              () -> {
                if (generation == begun) {
                  since.forEach(copy::apply);
                  ready = copy;
                  missed = null;
                }
              });
        });
  }

  public Optional<ClusterState> take() {
    Optional<ClusterState> taken = Optional.ofNullable(ready);
    ready = null;
    return taken;
  }

  void discard() {
    generation++;
    ready = null;
    missed = null;
  }
}
