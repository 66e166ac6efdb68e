package io.weft.journal.raft;

import io.microraft.QueryPolicy;
import io.microraft.RaftConfig;
import io.microraft.RaftEndpoint;
import io.microraft.RaftNode;
import io.microraft.RaftNodeStatus;
import io.microraft.RaftRole;
import io.microraft.executor.RaftNodeExecutor;
import io.microraft.impl.RaftNodeImpl;
import io.microraft.impl.state.FollowerState;
import io.microraft.impl.state.LeaderState;
import io.microraft.impl.state.RaftState;
import io.microraft.impl.task.LeaderElectionTimeoutTask;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.journal.messages.PeerMessage;
import io.weft.journal.messages.PeerTransport;
import io.weft.journal.messages.RaftRpc;
import io.weft.journal.messages.Voter;
import io.weft.journal.storage.Batch;
import io.weft.journal.storage.JournalRecord;
import io.weft.protocol.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * This member's Raft node. Use it only on the journal's loop, which is also the node's thread. That
 * makes it safe to read MicroRaft's internal state, which is current where the public reports are
 * one task behind.
 */
public final class Replica {
  /**
   * How long the first initial voter waits after a split vote. Each further member waits one step
   * longer.
   */
  private static final long ELECTION_MILLIS = 1500;

  private static final long ELECTION_STEP_MILLIS = 600;
  private static final int APPENDS_PER_MESSAGE = 64;
  private static final Object CONFIRM_LEADERSHIP = "confirm";

  private final CommittedState committed = new CommittedState();
  private final List<String> initialVoters;
  private final RaftClock clock;
  private final RaftTransport transport;
  private final RaftNodeImpl node;
  private final LogSizeLimit logSizeLimit;
  private final RaftState state;
  private long leaderHeardAtMillis;

  public Replica(
      JournalSettings settings,
      RaftLogStore store,
      Loop loop,
      RaftClock clock,
      PeerTransport peers,
      Random random) {
    this.initialVoters = store.state().initialVoters().orElseThrow().members();
    this.clock = clock;
    Elections elections = new Elections(loop, clock, this::node);
    this.transport = new RaftTransport(peers, initialVoters, elections, this::node);
    int rank = initialVoters.stream().map(Voter::nameIn).toList().indexOf(settings.name());
    RaftConfig config =
        RaftConfig.newBuilder()
            // A group of one has no follower to send heartbeats to.
            .setLeaderHeartbeatPeriodSecs(settings.size() == 1 ? RaftClock.TIMEOUT_SECONDS / 2 : 1)
            .setLeaderHeartbeatTimeoutSecs(RaftClock.TIMEOUT_SECONDS)
            .setLeaderElectionTimeoutMillis(
                ELECTION_MILLIS
                    + ELECTION_STEP_MILLIS
                        * (rank < 0 ? initialVoters.size() + random.nextInt(3) : rank))
            .setCommitCountToTakeSnapshot(settings.appendsPerSnapshot())
            // A full log leaves a new leader no room for its first entry. With one append in
            // flight, only elections can fill the log. At a start, the log must hold every entry in
            // the file.
            .setMaxPendingLogEntryCount(
                Math.max(1000, settings.appendsPerSnapshot() * RaftLogStore.MAX_SNAPSHOTS_BEHIND))
            .setAppendEntriesRequestBatchSize(APPENDS_PER_MESSAGE)
            // Otherwise a lagging follower installs one snapshot after another.
            .setTransferSnapshotsFromFollowersEnabled(false)
            .setRaftNodeReportPublishPeriodSecs(Integer.MAX_VALUE)
            .build();
    this.node =
        (RaftNodeImpl)
            RaftNode.newBuilder()
                .setGroupId(RaftRpcs.GROUP)
                .setConfig(config)
                .setRestoredState(RaftModels.restored(store.state()))
                .setStore(store)
                .setStateMachine(committed)
                .setTransport(transport)
                .setExecutor(new LoopExecutor(loop, clock, elections))
                .setClock(clock)
                .setRandom(random)
                .build();
    this.state = node.state();
    this.logSizeLimit = new LogSizeLimit(node, store, settings);
  }

  private record LoopExecutor(Loop loop, RaftClock clock, Elections elections)
      implements RaftNodeExecutor {
    @Override
    public void execute(Runnable task) {
      loop.execute(task);
    }

    @Override
    public void submit(Runnable task) {
      loop.execute(task);
    }

    @Override
    public void schedule(Runnable task, long delay, TimeUnit unit) {
      if (task instanceof LeaderElectionTimeoutTask) {
        elections.onCandidacy(unit.toMillis(delay));
      } else {
        loop.after(clock.toReal(unit.toMillis(delay)), task);
      }
    }
  }

  public CompletableFuture<?> start() {
    return node.start();
  }

  public void receive(PeerMessage.Raft message) {
    if (message.rpc() instanceof RaftRpc.AppendEntries
        || message.rpc() instanceof RaftRpc.InstallSnapshot) {
      leaderHeardAtMillis = clock.awakeMillis();
    }
    transport.receive(message);
  }

  public List<String> initialVoters() {
    return initialVoters;
  }

  /** Returns the committed state, or throws if an entry could not be applied. */
  public ClusterState committed() {
    return committed.get();
  }

  public SpareState spareState() {
    return committed.spareState();
  }

  public void enforceLogSizeLimit() {
    logSizeLimit.enforce();
  }

  public void requireIntact() {
    committed.get();
    if (node.getStatus() == RaftNodeStatus.TERMINATED) {
      throw new IllegalStateException(
          state.isKnownMember(state.localEndpoint())
              ? "the journal cannot be written"
              : "another ResourceManager with this 'id' has taken its place; if this one is to return, move its journal away");
    }
  }

  /** Takes no further part in the group, and sends nothing more. */
  @SuppressWarnings("FutureReturnValueIgnored") // The node ends on this loop, before its next task.
  public void leave() {
    if (isLeader()) {
      node.toFollower(state.term());
    }
    node.terminate();
  }

  public String id() {
    return RaftModels.id(state.localEndpoint());
  }

  /**
   * The ids of the members that an administrator has removed, and that the leader has yet to drop.
   */
  public List<String> leaving() {
    return committed().removedMembers().stream()
        .filter(id -> state.isKnownMember(new RaftModels.Member(id)))
        .toList();
  }

  /** The ids of the members that an administrator has removed, and whose leaving is committed. */
  public List<String> left() {
    return committed().removedMembers().stream()
        .filter(
            id ->
                !state.isKnownMember(new RaftModels.Member(id))
                    && !state.committedGroupMembers().isKnownMember(new RaftModels.Member(id)))
        .toList();
  }

  public int term() {
    return state.term();
  }

  public boolean isLeader() {
    return state.role() == RaftRole.LEADER;
  }

  public boolean isVoter() {
    return state.role() != RaftRole.LEARNER;
  }

  /**
   * Whether every entry in the log is committed and applied. A leader's log includes an entry of
   * its own term.
   */
  public boolean isFullyApplied() {
    return state.lastApplied() == state.log().lastLogOrSnapshotIndex();
  }

  /** The name of this member's leader, if the leader has missed two heartbeats. */
  public Optional<String> silentLeader() {
    return Optional.ofNullable(state.leader())
        .filter(
            leader -> !isLeader() && clock.awakeMillis() - leaderHeardAtMillis > clock.toReal(2000))
        .map(leader -> Voter.nameIn(RaftModels.id(leader)));
  }

  /**
   * Lists the voters and learners. {@code isReachable} says whose hellos arrive. A leader also
   * requires a recent reply from each follower.
   */
  public List<Voter> voters(Predicate<String> isReachable) {
    LeaderState leader = state.leaderState();
    List<Voter> voters = new ArrayList<>();
    for (RaftEndpoint member : state.members()) {
      String id = RaftModels.id(member);
      boolean voting = state.isVotingMember(member);
      FollowerState follower = leader == null ? null : leader.getFollowerStateOrNull(member);
      if (follower == null) {
        voters.add(new Voter(id, voting, isReachable.test(id), leader == null ? null : 0L));
      } else if (follower.matchIndex() == 0) {
        voters.add(new Voter(id, voting, voting && isReachable.test(id), null));
      } else {
        voters.add(
            new Voter(
                id,
                voting,
                isReachable.test(id)
                    && clock.millis() - follower.responseTimestamp() < RaftClock.TIMEOUT_MILLIS,
                Math.max(0, state.commitIndex() - follower.matchIndex())));
      }
    }
    return voters;
  }

  /**
   * Steps down if too few voters answer. MicroRaft's own check is not enough, because it counts
   * learners too.
   */
  public void checkQuorum() {
    LeaderState leader = state.leaderState();
    long answering =
        leader == null
            ? 0
            : state.remoteVotingMembers().stream()
                .filter(
                    member ->
                        clock.millis() - leader.getFollowerState(member).responseTimestamp()
                            < RaftClock.TIMEOUT_MILLIS)
                .count();
    if (leader != null && 1 + answering < state.logReplicationQuorumSize()) {
      node.toFollower(state.term());
    }
  }

  /** Steps down and starts an election at once. The peers vote without waiting for a timeout. */
  public void beginNewTerm() {
    node.toFollower(state.term());
    if (state.leaderElectionQuorumSize() == 1) {
      node.toSingletonLeader();
    } else {
      node.toCandidate(false);
    }
  }

  public CompletableFuture<?> append(List<Entry> entries) {
    return entries.isEmpty()
        ? node.query(
            CONFIRM_LEADERSHIP, QueryPolicy.LINEARIZABLE, Optional.empty(), Optional.empty())
        : node.replicate(Batch.of(entries));
  }

  public CompletableFuture<?> changeMembership(String id, JournalRecord.ChangeKind kind) {
    return node.changeMembership(
        new RaftModels.Member(id), RaftModels.mode(kind), node.getCommittedMembers().getLogIndex());
  }

  /**
   * Transfers the leadership, and completes when this member has stepped down. Appends that are
   * still in flight would make the transfer time out.
   */
  public CompletableFuture<?> transferTo(Voter successor) {
    return node.transferLeadership(new RaftModels.Member(successor.id()));
  }

  private RaftNodeImpl node() {
    return node;
  }
}
