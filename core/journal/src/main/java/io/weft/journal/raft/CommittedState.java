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
 * The copy of the state that Raft alone feeds. Snapshots and each new engine are made from it, so
 * neither can hold an uncommitted entry, and the engine's own copy never sees an entry twice.
 */
public final class CommittedState implements StateMachine {

  private final SpareState spareState = new SpareState();
  private ClusterState state = new ClusterState();
  private @Nullable IllegalStateException failure;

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
   * MicroRaft carries on past an entry that cannot be applied, so every later caller hears of it.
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
