package io.weft.journal.raft;

import io.microraft.statemachine.StateMachine;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.journal.storage.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Raft's state machine: the copy of the cluster's state to which only committed entries are
 * applied. Snapshots and each new engine's state are made from this copy. So neither can hold an
 * uncommitted entry, and the engine never applies an entry twice.
 */
public final class CommittedState implements StateMachine {
  private final SpareState spareState = new SpareState();
  private ClusterState state = new ClusterState();
  private @Nullable IllegalStateException failure;

  /** Splits a snapshot into chunks that are small enough to store and send one at a time. */
  public static List<List<Image>> inChunks(List<Image> images) {
    List<List<Image>> chunks = new ArrayList<>();
    int weight = Image.MAX_WEIGHT;
    for (Image image : images) {
      if (weight >= Image.MAX_WEIGHT) {
        chunks.add(new ArrayList<>());
        weight = 0;
      }
      chunks.get(chunks.size() - 1).add(image);
      weight += image.weight();
    }
    return chunks;
  }

  /**
   * Returns the state, or throws if an entry could not be applied. MicroRaft itself carries on past
   * such an entry, so the failure is kept for every later caller.
   */
  ClusterState get() {
    if (failure != null) {
      throw failure;
    }
    return state;
  }

  SpareState spareState() {
    return spareState;
  }

  @Override
  public Object runOperation(long index, Object operation) {
    if (failure == null && operation instanceof Batch batch) {
      try {
        List<Entry> entries = batch.entries();
        entries.forEach(state::apply);
        spareState.apply(entries);
      } catch (RuntimeException e) {
        failure =
            new IllegalStateException(
                "the journal's entry " + index + " cannot be applied: " + e, e);
      }
    }
    return failure == null ? index : failure;
  }

  @Override
  public void takeSnapshot(long index, Consumer<Object> chunks) {
    inChunks(get().snapshot()).forEach(images -> chunks.accept(new RaftModels.Images(images)));
  }

  @Override
  public void installSnapshot(long index, List<Object> chunks) {
    spareState.discard();
    try {
      state =
          ClusterState.restore(
              chunks.stream()
                  .flatMap(chunk -> ((RaftModels.Images) chunk).images().stream())
                  .toList());
    } catch (RuntimeException e) {
      failure = new IllegalStateException("the journal's snapshot cannot be restored: " + e, e);
    }
  }

  @Override
  public Object getNewTermOperation() {
    return Batch.EMPTY;
  }
}
