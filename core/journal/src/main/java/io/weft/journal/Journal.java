package io.weft.journal;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Revocations;
import io.weft.journal.membership.PeerTable;
import io.weft.journal.membership.QuorumMonitor;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.membership.Removal;
import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerMessage;
import io.weft.journal.messages.PeerMessage.Hello;
import io.weft.journal.messages.PeerMessage.LeaderView;
import io.weft.journal.messages.PeerTransport;
import io.weft.journal.messages.Voter;
import io.weft.journal.raft.JournalSettings;
import io.weft.journal.raft.RaftClock;
import io.weft.journal.raft.Replica;
import io.weft.journal.storage.Folder;
import io.weft.protocol.Loop;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One member of the Raft group that keeps the journal. The member joins or bootstraps that group,
 * and tells its listener when it has become the leader and may decide. A lone ResourceManager is a
 * group of one. The public methods may be called from any thread.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback only passes a result on.
public final class Journal {
  private static final Logger LOG = LoggerFactory.getLogger(Journal.class);
  private static final int TICKS_PER_TIMEOUT = 20;
  private static final int TICKS_PER_HELLO = 4;

  /** A group of one has no peers to watch, so it ticks less often and spares an idle host. */
  private static final int LONE_TICKS_PER_TIMEOUT = 2;

  /**
   * Receives the journal's events. The methods are called on the journal's thread, and must not
   * block.
   */
  public interface Listener {
    /** Returns what this member tells its peers about itself. */
    MemberInfo memberInfo();

    /** This member has become the leader, and may decide until the lease ends. */
    void elected(LeaderLease lease);

    void changed(QuorumStatus status);

    /**
     * Reports the committed revocations, after every task of the journal and before {@link
     * #elected}.
     */
    default void revoked(Revocations committed) {}

    /** The journal has stopped for good, and the process should exit. */
    void failed(Throwable cause);
  }

  private record Link(PeerTransport peers, Listener listener) {}

  private record Group(Replica replica, Leadership leadership, MembershipChanges membership) {}

  private final JournalSettings settings;
  private final Loop thread;
  private final GuardedLoop loop;
  private final Random random;
  private final RaftClock clock;
  private final PeerTable peerTable;
  private final LocalLog localLog;
  private @Nullable Link link;
  private @Nullable Group group;
  private @Nullable Hello lastHello;
  private QuorumStatus status = QuorumStatus.STARTING;
  private long ticks;
  private boolean reportedDuplicateName;
  private boolean probing;
  private boolean removed;

  /**
   * Reads the journal's file, which blocks. If the file is damaged, a lone member throws {@code
   * CorruptJournalException}. A member of a larger group waits for its peers to repair the file.
   */
  public Journal(JournalSettings settings, Folder folder, Loop thread, Random random)
      throws IOException {
    this.settings = settings;
    this.thread = thread;
    this.loop = new GuardedLoop(thread);
    this.random = random;
    this.clock = new RaftClock(loop, settings.timeout());
    this.peerTable = new PeerTable(clock);
    this.localLog = new LocalLog(settings, folder, loop, random);
  }

  public void start(PeerTransport peers, Listener listener) {
    link = new Link(peers, listener);
    // MicroRaft wraps what its store throws, and a refusal's own words are the ones that help.
    loop.watch(
        this::reconcile,
        cause -> listener.failed(cause.getCause() instanceof Refusal refusal ? refusal : cause));
    loop.execute(this::tick);
    peers.listen(message -> loop.execute(() -> receive(message)));
  }

  /**
   * Transfers the leadership to the named standby or, without a name, to the standby that lags
   * least. Completes once this member's lease has ended.
   */
  public CompletableFuture<?> handOver(@Nullable String successor) {
    return CompletableFuture.runAsync(
        () -> group().leadership().handOver(successor), loop::execute);
  }

  /**
   * Checks on the active member that another can be removed. Once the engine has journaled the
   * result, this leader or a later one drops that member from the group.
   */
  public CompletableFuture<Removal> planRemoval(String name) {
    return CompletableFuture.supplyAsync(
        () -> group().membership().planRemoval(name), loop::execute);
  }

  /** Reads the committed state, which on a standby may be behind. */
  public <R> CompletableFuture<R> inspect(Function<ClusterState, R> question) {
    return CompletableFuture.supplyAsync(
        () -> question.apply(group().replica().committed()), loop::execute);
  }

  public CompletableFuture<?> close() {
    return CompletableFuture.runAsync(() -> localLog.close(loop.stop()), thread::execute);
  }

  private Group group() {
    if (group == null) {
      throw Refusal.unavailable("this ResourceManager has no journal yet");
    }
    return group;
  }

  private void receive(PeerMessage message) {
    if (message instanceof PeerMessage.Raft raft && group != null && !removed) {
      group.replica().receive(raft);
    } else if (message instanceof Hello hello && hello.info().name().equals(settings.name())) {
      if (!reportedDuplicateName && !Objects.equals(hello.id(), localLog.id())) {
        reportedDuplicateName = true;
        LOG.error(
            "the ResourceManager at {} is {} too; give each its own 'id'",
            hello.info().url(),
            settings.name());
      }
    } else if (message instanceof Hello hello) {
      boolean changed = peerTable.helloFrom(hello.info().name()).filter(hello::equals).isEmpty();
      peerTable.record(hello);
      if (changed) {
        publishStatus();
      }
    }
  }

  private void tick() {
    LeaderView leaderView = lastHello == null ? null : lastHello.leaderView();
    boolean lone = settings.size() == 1 && leaderView != null && leaderView.voters().size() == 1;
    loop.after(
        clock.timeoutMillis() / (lone ? LONE_TICKS_PER_TIMEOUT : TICKS_PER_TIMEOUT), this::tick);

    if (!removed && localLog.wasRemoved(peerTable)) {
      standAside();
    }
    if (removed) {
      publishStatus();
      return;
    }
    if (group == null) {
      joinGroup();
    } else if (group.replica().isLeader()) {
      group.membership().tick();
      group.replica().checkQuorum();
    } else {
      localLog.warnIfObsolete(peerTable, group.replica());
      group
          .replica()
          .silentLeader()
          .filter(name -> !probing)
          .flatMap(peerTable::helloFrom)
          .ifPresent(hello -> probe(hello.info()));
    }

    if (ticks++ % TICKS_PER_HELLO == 0 || lone) {
      broadcastHello();
    }
  }

  private void joinGroup() {
    peerTable.record(hello());
    localLog
        .storeOnceInGroup(peerTable)
        .ifPresent(
            store -> {
              Link started = requireNonNull(link);
              Replica replica = new Replica(settings, store, loop, clock, started.peers(), random);
              replica
                  .start()
                  .exceptionally(
                      cause -> {
                        if (loop.stop()) {
                          started.listener().failed(cause);
                        }
                        return null;
                      });
              Leadership leadership =
                  new Leadership(
                      replica,
                      loop,
                      peerTable,
                      started.listener().memberInfo().witness(),
                      started.listener()::elected);
              group =
                  new Group(
                      replica,
                      leadership,
                      new MembershipChanges(settings, replica, leadership, peerTable));
            });
  }

  /**
   * Checks whether a silent leader's port is closed, and if so allows an election at once. The
   * timeout is only needed for a leader that may just be slow.
   */
  private void probe(MemberInfo leader) {
    probing = true;
    loop.offload(
        () -> {
          boolean gone = requireNonNull(link).peers().refusesConnections(leader);
          loop.execute(
              () -> {
                probing = false;
                if (gone
                    && group().replica().silentLeader().filter(leader.name()::equals).isPresent()) {
                  peerTable.markGone(leader.name());
                  clock.skipTimeout();
                  publishStatus();
                }
              });
        });
  }

  /**
   * A removed member neither votes nor says hello, so the others forget it. It goes on listening,
   * so that it can tell its clients where the others are.
   */
  private void standAside() {
    removed = true;
    if (group != null) {
      group.replica().leave();
      group.leadership().reconcile();
    }
  }

  /**
   * Acts on what Raft has just done. This runs after every task, so that the peers learn of a new
   * leader at once.
   */
  private void reconcile() {
    if (group == null || removed) {
      return;
    }
    Replica replica = group.replica();
    replica.requireIntact();
    replica.enforceLogSizeLimit();
    requireNonNull(link).listener().revoked(replica.committed().tenants().revocations());
    group.leadership().reconcile();
    LeaderView last = lastHello == null ? null : lastHello.leaderView();
    if (last == null
        ? replica.isLeader()
        : !replica.isLeader()
            || last.term() != replica.term()
            || last.active() != group.leadership().isActive()) {
      broadcastHello();
    }
  }

  private void broadcastHello() {
    lastHello = hello();
    peerTable.record(lastHello);
    requireNonNull(link).peers().sendToAll(lastHello);
    publishStatus();
  }

  private Hello hello() {
    MemberInfo info = requireNonNull(link).listener().memberInfo();
    if (group == null) {
      return new Hello(
          localLog.id(),
          info,
          localLog.initialVoters(),
          false,
          null,
          List.of(),
          settings.size(),
          List.of());
    }
    Replica replica = group.replica();
    List<Voter> voters = voters(replica);
    return new Hello(
        localLog.id(),
        info,
        replica.initialVoters(),
        replica.isVoter(),
        replica.isLeader()
            ? new LeaderView(replica.term(), group.leadership().isActive(), voters)
            : null,
        voters.stream()
            .filter(voter -> !voter.reachable())
            .map(voter -> peerTable.info(voter.name()))
            .filter(Objects::nonNull)
            .toList(),
        settings.size(),
        replica.left());
  }

  private List<Voter> voters(Replica replica) {
    return replica.voters(id -> id.equals(localLog.id()) || peerTable.isVoterReachable(id));
  }

  private void publishStatus() {
    // Once a member has been removed, the settings may list more members than will ever join.
    boolean hasShrunk = lastHello != null && !lastHello.removed().isEmpty();
    QuorumMonitor monitor = new QuorumMonitor(peerTable, hasShrunk ? 1 : settings.size());
    int term = group == null ? 0 : group.replica().term();
    QuorumStatus now =
        peerTable
            .leader(localLog.initialVoters(), term)
            .map(monitor::withLeader)
            .orElseGet(
                () ->
                    monitor.withoutLeader(
                        term, group == null ? List.of() : voters(group.replica())));
    now = removed ? now.asRemoved(localLog.removalNotice()) : now;
    if (!now.equals(status)) {
      status = now;
      requireNonNull(link).listener().changed(now);
    }
  }
}
