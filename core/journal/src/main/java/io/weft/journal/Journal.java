package io.weft.journal;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Revocations;
import io.weft.journal.membership.MembershipPlanner;
import io.weft.journal.membership.PeerTable;
import io.weft.journal.membership.QuorumMonitor;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerMessage;
import io.weft.journal.messages.PeerMessage.Hello;
import io.weft.journal.messages.PeerMessage.LeaderView;
import io.weft.journal.messages.PeerTransport;
import io.weft.journal.messages.Voter;
import io.weft.journal.raft.RaftClock;
import io.weft.journal.raft.RaftLogStore;
import io.weft.journal.raft.Replica;
import io.weft.journal.storage.Folder;
import io.weft.protocol.Loop;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One member of the group that keeps the journal. It finds or founds that group, and tells its
 * listener when it may decide. A lone ResourceManager is a group of one. The public methods may be
 * called from any thread.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback only passes a result on.
public final class Journal {
  private static final Logger LOG = LoggerFactory.getLogger(Journal.class);
  private static final int TICKS_PER_TIMEOUT = 20;
  private static final int TICKS_PER_HELLO = 4;

  /** A group of one has nobody to watch, and each waking costs an idle host. */
  private static final int LONE_TICKS_PER_TIMEOUT = 2;

  /**
   * One member's settings.
   *
   * @param size how many members the group should have
   * @param timeout how long a leader may be silent
   * @param appendsPerSnapshot bounds the file, and the replay at a restart
   * @param bytesPerSnapshot bounds the heap that the appends since the last snapshot take
   */
  public record Settings(
      String name, int size, Duration timeout, int appendsPerSnapshot, long bytesPerSnapshot) {
    public Settings(String name, int size, Duration timeout, int appendsPerSnapshot) {
      this(
          name,
          size,
          timeout,
          appendsPerSnapshot,
          appendsPerSnapshot * RaftLogStore.BYTES_PER_APPEND);
    }

    /** Keeps the appends to a sixteenth of the heap. */
    public Settings within(long heapBytes) {
      return new Settings(
          name, size, timeout, appendsPerSnapshot, Math.min(bytesPerSnapshot, heapBytes / 16));
    }
  }

  /** Its methods are called on the journal's thread, and must not block. */
  public interface Listener {
    MemberInfo card();

    void lead(LeaderLease lease);

    void changed(QuorumStatus status);

    /** Comes after every task, and before a lead. */
    default void revoked(Revocations committed) {}

    /** The journal has stopped for good, and the process should exit. */
    void failed(Throwable cause);
  }

  private record Link(PeerTransport peers, Listener listener) {}

  private record Group(Replica replica, Leadership leadership) {}

  private final Settings settings;
  private final Loop thread;
  private final GuardedLoop loop;
  private final Random random;
  private final RaftClock clock;
  private final PeerTable others;
  private final LocalLog copy;
  private @Nullable Link link;
  private @Nullable Group group;
  private @Nullable Hello told;
  private QuorumStatus status = QuorumStatus.STARTING;
  private long ticks;
  private boolean metNamesake;
  private boolean probing;
  private boolean reseating;

  /**
   * Reads the file, which blocks. A lone member throws its {@code CorruptJournalException}, and any
   * other waits for its peers to repair that.
   */
  public Journal(Settings settings, Folder folder, Loop thread, Random random) throws IOException {
    this.settings = settings;
    this.thread = thread;
    this.loop = new GuardedLoop(thread);
    this.random = random;
    this.clock = new RaftClock(loop, settings.timeout());
    this.others = new PeerTable(clock);
    this.copy = new LocalLog(settings, folder, loop, random);
  }

  public void start(PeerTransport peers, Listener listener) {
    link = new Link(peers, listener);
    loop.watch(this::review, listener::failed);
    loop.execute(this::tick);
    peers.listen(message -> loop.execute(() -> receive(message)));
  }

  /**
   * Completes once the lead here has ended. The successor is a standby of this name, or else the
   * best.
   */
  public CompletableFuture<?> handOver(@Nullable String successor) {
    return CompletableFuture.runAsync(
        () -> group().leadership().handOver(successor), loop::execute);
  }

  /** Reads the committed state, which on a standby may be behind. */
  public <R> CompletableFuture<R> inspect(Function<ClusterState, R> question) {
    return CompletableFuture.supplyAsync(
        () -> question.apply(group().replica().committed()), loop::execute);
  }

  public CompletableFuture<?> close() {
    return CompletableFuture.runAsync(() -> copy.close(loop.stop()), thread::execute);
  }

  private Group group() {
    if (group == null) {
      throw Refusal.unavailable("this ResourceManager has no journal yet");
    }
    return group;
  }

  private void receive(PeerMessage message) {
    if (message instanceof PeerMessage.Raft raft && group != null) {
      group.replica().receive(raft);
    } else if (message instanceof Hello hello && hello.card().name().equals(settings.name())) {
      if (!metNamesake && !Objects.equals(hello.id(), copy.id())) {
        metNamesake = true;
        LOG.error(
            "the ResourceManager at {} is {} too; give each its own 'id'",
            hello.card().url(),
            settings.name());
      }
    } else if (message instanceof Hello hello) {
      boolean news = others.from(hello.card().name()).filter(hello::equals).isEmpty();
      others.note(hello);
      if (news) {
        publish();
      }
    }
  }

  private void tick() {
    LeaderView leaderView = told == null ? null : told.reign();
    boolean lone = settings.size() == 1 && leaderView != null && leaderView.seats().size() == 1;
    loop.after(
        clock.timeoutMillis() / (lone ? LONE_TICKS_PER_TIMEOUT : TICKS_PER_TIMEOUT), this::tick);

    if (group == null) {
      seekGroup();
    } else if (group.replica().leads()) {
      reseat(group.replica());
      group.replica().stepDownIfAlone();
    } else {
      copy.warnIfObsolete(others, group.replica());
      group
          .replica()
          .silentLeader()
          .filter(name -> !probing)
          .flatMap(others::from)
          .ifPresent(hello -> probe(hello.card()));
    }

    if (ticks++ % TICKS_PER_HELLO == 0 || lone) {
      announce();
    }
  }

  private void seekGroup() {
    others.note(hello());
    copy.withGroup(others)
        .ifPresent(
            store -> {
              Link to = requireNonNull(link);
              Replica replica = new Replica(settings, store, loop, clock, to.peers(), random);
              replica
                  .start()
                  .exceptionally(
                      cause -> {
                        if (loop.stop()) {
                          to.listener().failed(cause);
                        }
                        return null;
                      });
              group =
                  new Group(
                      replica,
                      new Leadership(
                          replica,
                          loop,
                          others,
                          to.listener().card().witness(),
                          to.listener()::lead));
            });
  }

  /** A process that has died is not worth the timeout, which is for one that may only be slow. */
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
                  others.markGone(leader.name());
                  clock.skipTimeout();
                  publish();
                }
              });
        });
  }

  private void reseat(Replica replica) {
    List<Hello> ofGroup =
        others.fresh().stream()
            .filter(hello -> hello.founders().equals(replica.founders()))
            .toList();
    MembershipPlanner.next(replica.seats(others::hearsSeat), ofGroup, settings.size())
        .filter(change -> !reseating && !group().leadership().isHandingOver())
        .ifPresent(
            change -> {
              reseating = true;
              replica
                  .reseat(change)
                  .whenComplete(
                      (done, notNow) -> {
                        reseating = false;
                        if (notNow == null) {
                          LOG.info(
                              "the journal's group has changed: {} {}",
                              change.move().name().toLowerCase(Locale.ROOT),
                              change.id());
                        }
                      });
            });
  }

  /** Runs after every task, so that the others hear of a new leader at once. */
  private void review() {
    if (group == null) {
      return;
    }
    Replica replica = group.replica();
    replica.requireIntact();
    replica.boundLog();
    requireNonNull(link).listener().revoked(replica.committed().tenants().revocations());
    group.leadership().review();
    LeaderView last = told == null ? null : told.reign();
    if (last == null
        ? replica.leads()
        : !replica.leads()
            || last.term() != replica.term()
            || last.active() != group.leadership().isActive()) {
      announce();
    }
  }

  private void announce() {
    told = hello();
    others.note(told);
    requireNonNull(link).peers().sendToAll(told);
    publish();
  }

  private Hello hello() {
    MemberInfo info = requireNonNull(link).listener().card();
    if (group == null) {
      return new Hello(copy.id(), info, copy.founders(), false, null, List.of());
    }
    Replica replica = group.replica();
    List<Voter> voters = seats(replica);
    return new Hello(
        copy.id(),
        info,
        replica.founders(),
        replica.votes(),
        replica.leads()
            ? new LeaderView(replica.term(), group.leadership().isActive(), voters)
            : null,
        voters.stream()
            .filter(voter -> !voter.inTouch())
            .map(voter -> others.card(voter.name()))
            .filter(Objects::nonNull)
            .toList());
  }

  private List<Voter> seats(Replica replica) {
    return replica.seats(id -> id.equals(copy.id()) || others.hearsSeat(id));
  }

  private void publish() {
    QuorumMonitor monitor = new QuorumMonitor(others, settings.size());
    int term = group == null ? 0 : group.replica().term();
    QuorumStatus now =
        others
            .leader(copy.founders(), term)
            .map(monitor::under)
            .orElseGet(
                () -> monitor.leaderless(term, group == null ? List.of() : seats(group.replica())));
    if (!now.equals(status)) {
      status = now;
      requireNonNull(link).listener().changed(now);
    }
  }
}
