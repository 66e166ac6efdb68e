package io.weft.engine.state;

import io.weft.api.ContainerId;
import io.weft.protocol.Blob;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the next attempt of an app's master needs: the last checkpoint, and the exits since. */
public final class MasterRecovery {
  private final Deque<ContainerId> uncoveredExits;
  private @Nullable Blob checkpoint;
  private long exitsCovered;

  MasterRecovery(@Nullable Blob checkpoint, long exitsCovered, List<ContainerId> uncoveredExits) {
    this.checkpoint = checkpoint;
    this.exitsCovered = exitsCovered;
    this.uncoveredExits = new ArrayDeque<>(uncoveredExits);
  }

  static MasterRecovery empty() {
    return new MasterRecovery(null, 0, List.of());
  }

  public @Nullable Blob checkpoint() {
    return checkpoint;
  }

  public long exitsCovered() {
    return exitsCovered;
  }

  public long exitCount() {
    return exitsCovered + uncoveredExits.size();
  }

  public List<ContainerId> uncoveredExits() {
    return List.copyOf(uncoveredExits);
  }

  void addExit(ContainerId container) {
    uncoveredExits.add(container);
  }

  void save(Blob data, long covered) {
    checkpoint = data;
    for (; exitsCovered < covered; exitsCovered++) {
      uncoveredExits.remove();
    }
  }
}
