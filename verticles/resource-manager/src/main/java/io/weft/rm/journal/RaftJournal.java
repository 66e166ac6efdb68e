package io.weft.rm.journal;

import io.microraft.Ordered;
import io.microraft.QueryPolicy;
import io.microraft.RaftConfig;
import io.microraft.RaftEndpoint;
import io.microraft.RaftNode;
import io.microraft.model.message.RaftMessage;
import io.microraft.transport.Transport;
import io.weft.engine.state.Entry;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** A journal on MicroRaft, with this ResourceManager as its only member. */
public final class RaftJournal implements Journal, Closeable {
  /** Bounds the file, and the replay at a restart. */
  private static final int APPENDS_PER_SNAPSHOT = 10_000;

  private final RaftThread thread = new RaftThread();
  private final DiskRaftStore store;
  private final RaftNode node;

  /** Opens or creates the journal and replays it. This blocks. */
  public static RaftJournal open(Path file, String memberId) throws IOException {
    return new RaftJournal(file, memberId, APPENDS_PER_SNAPSHOT);
  }

  RaftJournal(Path file, String memberId, int appendsPerSnapshot) throws IOException {
    store = new DiskRaftStore(file);
    RaftNode.RaftNodeBuilder builder =
        RaftNode.newBuilder()
            .setGroupId("weft")
            .setConfig(
                RaftConfig.newBuilder()
                    .setCommitCountToTakeSnapshot(appendsPerSnapshot)
                    .setTransferSnapshotsFromFollowersEnabled(false)
                    .build())
            .setExecutor(thread)
            .setTransport(new NoPeers())
            .setStateMachine(new CommittedState())
            .setStore(store);
    RaftEndpoint self = new RaftModels.Member(memberId);
    RaftModels.restored(store.state())
        .ifPresentOrElse(
            builder::setRestoredState,
            () -> builder.setLocalEndpoint(self).setInitialGroupMembers(List.of(self)));
    node = builder.build();
    node.start().join();
  }

  @Override
  public CompletableFuture<Lead> lead() {
    return this.<RaftModels.Images>query(CommittedState.Query.SNAPSHOT)
        .thenApply(snapshot -> new Lead(node.getTerm().getTerm(), snapshot.images()));
  }

  @Override
  public CompletableFuture<?> append(List<Entry> entries) {
    return entries.isEmpty()
        ? query(CommittedState.Query.CONFIRM_LEAD)
        : node.replicate(new RaftModels.Batch(entries)).thenApply(RaftJournal::resultOf);
  }

  @Override
  public void close() throws IOException {
    node.terminate().join();
    thread.stop();
    store.close();
  }

  private <T> CompletableFuture<T> query(CommittedState.Query query) {
    return node.<T>query(query, QueryPolicy.LINEARIZABLE, Optional.empty(), Optional.empty())
        .thenApply(RaftJournal::resultOf);
  }

  private static <T> T resultOf(Ordered<T> ordered) {
    if (ordered.getResult() instanceof Throwable failure) {
      throw new CompletionException(failure);
    }
    return ordered.getResult();
  }

  private static final class NoPeers implements Transport {
    @Override
    public void send(RaftEndpoint target, RaftMessage message) {
      throw new IllegalStateException("a group of one has no member " + target);
    }

    @Override
    public boolean isReachable(RaftEndpoint endpoint) {
      return false;
    }
  }
}
