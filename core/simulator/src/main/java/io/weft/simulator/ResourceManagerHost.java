package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.controller.Controller;
import io.weft.controller.EngineCall;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.journal.Journal;
import io.weft.journal.LeaderLease;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerMessage;
import io.weft.journal.messages.PeerTransport;
import io.weft.journal.raft.JournalSettings;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.Loop;
import io.weft.protocol.transport.Transport;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * The host of a ResourceManager or witness. It runs the real journal and controller on a simulated
 * disk.
 */
final class ResourceManagerHost extends Host {
  private static final int HANDOVER_MILLIS = 1000;
  private static final int HANDOVER_POLL_MILLIS = 10;

  private final LossyFolder disk = new LossyFolder(this);
  private final SchedulerPlugins plugins;
  private final MemberInfo info;
  private JournalSettings settings;
  private QuorumStatus status = QuorumStatus.STARTING;
  private Consumer<PeerMessage> inbox = message -> {};
  private @Nullable Controller controller;
  private @Nullable Journal journal;
  private long lastActiveEpoch;
  private @Nullable String memberId;

  ResourceManagerHost(
      JournalSettings settings, boolean witness, SchedulerPlugins plugins, World world) {
    super(settings.name(), world);
    this.settings = settings;
    this.plugins = plugins;
    this.info =
        new MemberInfo(
            name,
            witness,
            name,
            name,
            1,
            "",
            0,
            List.of(),
            Map.of(),
            0,
            DaemonVersion.CURRENT,
            "",
            null);
  }

  /** A ResourceManager like this one, whose settings list {@code size} members. */
  ResourceManagerHost newPeer(String peer, int size) {
    return new ResourceManagerHost(settingsOf(peer, size), false, plugins, world);
  }

  /** Changes how many members the settings list, from the next start on. */
  void list(int size) {
    settings = settingsOf(name, size);
  }

  LossyFolder disk() {
    return disk;
  }

  QuorumStatus status() {
    return status;
  }

  /** The last epoch in which this ResourceManager was active. */
  long lastActiveEpoch() {
    return lastActiveEpoch;
  }

  /**
   * Whether this member sees an active ResourceManager, and every member as a voter without lag.
   */
  boolean seesAllInSync() {
    return status.active().isPresent()
        && status.members().size() == world.members().size()
        && status.members().stream()
            .allMatch(
                member ->
                    member.role() != QuorumStatus.Role.DOWN
                        && Long.valueOf(0).equals(member.lag()));
  }

  Journal journal() {
    return requireNonNull(journal);
  }

  /** Makes a client's call. The future may never complete. */
  <R> Future<R> call(EngineCall<R> call) {
    Promise<R> reply = Promise.promise();
    Controller current = requireNonNull(controller);
    loop().execute(() -> current.decide(call).onComplete(reply));
    return reply.future();
  }

  @Override
  void crash() {
    super.crash();
    disk.powerOff();
  }

  /** Hands the leadership over if possible, and then closes the journal. */
  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The quorum status shows whether it worked.
  void shutDown(Runnable exit) {
    boolean handsOver = status.isActive(name) && status.canTakeOver();
    if (handsOver) {
      journal().handOver(null);
    }
    closeAfterEpoch(status.epoch(), handsOver ? HANDOVER_MILLIS : 0, exit);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The daemon exits either way.
  private void closeAfterEpoch(long epoch, int remainingMillis, Runnable exit) {
    Loop loop = loop();
    if (remainingMillis > 0 && status.epoch() <= epoch) {
      loop.after(
          HANDOVER_POLL_MILLIS,
          () -> closeAfterEpoch(epoch, remainingMillis - HANDOVER_POLL_MILLIS, exit));
    } else {
      journal()
          .close()
          .whenComplete((closed, cause) -> loop.after(time.random().nextInt(50), exit));
    }
  }

  @Override
  void boot() {
    disk.powerOn();
    status = QuorumStatus.STARTING;
    Transport transport = new VirtualTransport(this);
    Daemon daemon =
        new Daemon(
            incarnation(),
            loop(),
            new Controller(
                loop(),
                transport,
                new Controller.Setup(
                    name,
                    plugins,
                    world.limits(),
                    "",
                    () -> status.commonFeatureLevel(),
                    new Controller.Alerting(
                        () -> status, Optional::empty, post -> world.receiver().post(this, post))),
                this::fail));
    controller = daemon.controller;
    transport.serve(transport.addressOf(Transport.RESOURCE_MANAGER), daemon.controller::handle);
    try {
      journal = new Journal(settings, disk, incarnation().newThread(), time.random());
      journal.start(daemon, daemon);
    } catch (IOException e) {
      fail(e);
    }
  }

  private JournalSettings settingsOf(String member, int size) {
    return new JournalSettings(
        member, settings.keys(), size, settings.timeout(), settings.appendsPerSnapshot());
  }

  /** The id in its last hello, which changes with its disk. */
  @Nullable String memberId() {
    return memberId;
  }

  private void fail(Throwable cause) {
    time.violate(name + " stopped: " + ExceptionUtils.getStackTrace(cause));
  }

  private final class Daemon implements PeerTransport, Journal.Listener {
    final Incarnation incarnation;
    final Loop loop;
    final Controller controller;

    Daemon(Incarnation incarnation, Loop loop, Controller controller) {
      this.incarnation = incarnation;
      this.loop = loop;
      this.controller = controller;
    }

    @Override
    public void send(String to, PeerMessage message) {
      ResourceManagerHost peer = (ResourceManagerHost) world.host(to);
      if (!incarnation.hasEnded()) {
        world.network().send(ResourceManagerHost.this, peer, () -> peer.inbox.accept(message));
      }
    }

    @Override
    public void sendToAll(PeerMessage message) {
      if (message instanceof PeerMessage.Hello hello) {
        memberId = hello.id();
      }
      world.resourceManagers().stream()
          .filter(peer -> !peer.name.equals(name))
          .forEach(peer -> send(peer.name, message));
    }

    @Override
    public void listen(Consumer<PeerMessage> listener) {
      inbox = listener;
    }

    @Override
    public boolean refusesConnections(MemberInfo peer) {
      Host other = world.host(peer.name());
      return other.incarnation().hasEnded()
          && !world.network().isCut(ResourceManagerHost.this, other);
    }

    @Override
    public MemberInfo memberInfo() {
      return info;
    }

    @Override
    public void elected(LeaderLease lease) {
      time.log(name + " is active at epoch " + lease.epoch());
      time.check(!info.witness(), () -> "the witness " + name + " is active");
      LeaderLease watched = world.promises().onElected(name, lease);
      loop.execute(
          () -> {
            lastActiveEpoch = lease.epoch();
            controller.activate(
                world.flaws().isEmpty() ? watched : new FlawedLease(watched, world.flaws()));
          });
    }

    @Override
    public void changed(QuorumStatus now) {
      status = now;
    }

    @Override
    public void failed(Throwable cause) {
      if (!incarnation.hasEnded()) {
        fail(cause);
      }
    }
  }
}
