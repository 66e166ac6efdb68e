package io.weft.rm.journal;

import io.microraft.statemachine.StateMachine;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Image;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The copy of the state that Raft alone feeds. Snapshots and each new engine are made from it, so
 * neither can hold an uncommitted entry, and the engine's own copy never sees an entry twice.
 */
final class CommittedState implements StateMachine {
  private static final int IMAGES_PER_CHUNK = 1000;

  /** The operations that only read. */
  enum Query {
    CONFIRM_LEAD,
    SNAPSHOT
  }

  private ClusterState state = new ClusterState();
  private @Nullable IllegalStateException failure;

  @Override
  public Object runOperation(long index, Object operation) {
    if (failure == null && operation instanceof RaftModels.Batch batch) {
      try {
        batch.entries().forEach(state::apply);
      } catch (RuntimeException e) {
        failure =
            new IllegalStateException(
                "the journal's entry " + index + " cannot be applied: " + e, e);
      }
    }
    // MicroRaft would carry on past a failure, so it is repeated to every later caller.
    requireIntact();
    return operation == Query.SNAPSHOT ? new RaftModels.Images(state.snapshot()) : index;
  }

  @Override
  public void takeSnapshot(long index, Consumer<Object> chunks) {
    requireIntact();
    List<Image> images = state.snapshot();
    for (int from = 0; from < images.size(); from += IMAGES_PER_CHUNK) {
      chunks.accept(
          new RaftModels.Images(
              images.subList(from, Math.min(images.size(), from + IMAGES_PER_CHUNK))));
    }
  }

  @Override
  public void installSnapshot(long index, List<Object> chunks) {
    state =
        ClusterState.restore(
            chunks.stream()
                .flatMap(chunk -> ((RaftModels.Images) chunk).images().stream())
                .toList());
  }

  @Override
  public Object getNewTermOperation() {
    return new RaftModels.Batch(List.of());
  }

  private void requireIntact() {
    if (failure != null) {
      throw failure;
    }
  }
}
