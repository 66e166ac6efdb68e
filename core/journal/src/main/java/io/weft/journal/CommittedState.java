package io.weft.journal;

import io.microraft.statemachine.StateMachine;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Image;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The copy of the state that Raft alone feeds. Snapshots and each new engine are made from it, so
 * neither can hold an uncommitted entry, and the engine's own copy never sees an entry twice.
 */
final class CommittedState implements StateMachine {
  private static final int IMAGES_PER_CHUNK = 1000;

  private final Spare spare = new Spare();
  private ClusterState state = new ClusterState();
  private @Nullable IllegalStateException failure;

  static List<List<Image>> inChunks(List<Image> images) {
    List<List<Image>> chunks = new ArrayList<>();
    for (int from = 0; from < images.size(); from += IMAGES_PER_CHUNK) {
      chunks.add(images.subList(from, Math.min(images.size(), from + IMAGES_PER_CHUNK)));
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

  Spare spare() {
    return spare;
  }

  @Override
  public Object runOperation(long index, Object operation) {
    if (failure == null && operation instanceof RaftModels.Batch batch) {
      try {
        batch.entries().forEach(state::apply);
        spare.apply(batch.entries());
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
    spare.discard();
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
    return new RaftModels.Batch(List.of());
  }
}
