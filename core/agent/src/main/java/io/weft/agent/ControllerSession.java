package io.weft.agent;

import static java.util.stream.Collectors.joining;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.protocol.Footprint;
import io.weft.protocol.Loop;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.Inbox;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.protocol.session.Outbox;
import io.weft.protocol.transport.SessionSender;
import io.weft.protocol.transport.Transport;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node's end of its session with the active ResourceManager. Whenever the session breaks, the
 * node tries all ResourceManagers in turn. A ResourceManager that has just taken over announces
 * itself, and the node then joins it at once.
 */
final class ControllerSession implements Uplink {
  private static final Logger LOG = LoggerFactory.getLogger(ControllerSession.class);
  private static final long JOIN_TIMEOUT_MILLIS = 3000;

  /** A node that was told to wait asks again after up to this long, so that joins spread out. */
  private static final int BUSY_PAUSE_MILLIS = 1000;

  private static final long REQUEST_TIMEOUT_MILLIS = 5000;
  private static final long DEREGISTER_TIMEOUT_MILLIS = 1000;
  private static final Duration FIRST_JOIN_TIMEOUT = Duration.ofMinutes(5);
  private static final long MAX_QUEUED_BYTES = Runtime.getRuntime().maxMemory() / 4;

  /** A single connection may fail because of a lost packet. */
  private static final int FAILED_CALL_BACKS_BEFORE_GIVING_UP = 2;

  /** Receives the session's orders and changes of state, and supplies the node's status. */
  interface Listener {
    List<NodeEvent> status();

    /** Fails if the node has already accepted a later epoch. */
    Future<Void> accept(Frame.Welcome welcome);

    void onJoined();

    void onLeft();

    /** The ResourceManager has acknowledged a batch that was sent this long ago. */
    void onAcknowledged(Duration roundTrip);

    void onOrder(NodeOrder order);
  }

  private record Session(
      String id,
      Promise<Void> probed,
      Inbox inbox,
      SessionSender<NodeEvent> sender,
      Promise<Frame.Welcome> opened) {}

  private final Promise<Void> firstJoin = Promise.promise();
  private final Loop loop;
  private final Transport transport;
  private final NodeProfile profile;
  private final Listener listener;
  private final Random random;
  private final String address;
  private final ManagerSearch search;
  private final long giveUpAtMillis;
  private @Nullable Session session;
  private String resourceManager = "";
  private boolean online;
  private boolean stopped;
  private long epoch;
  private int failedCallBacks;
  private String lastWarning = "";

  ControllerSession(
      Loop loop, Transport transport, NodeProfile profile, Listener listener, Random random) {
    this.loop = loop;
    this.transport = transport;

    this.listener = listener;
    this.random = random;
    this.address = transport.addressOf("weft.node." + profile.id());
    this.profile = profile.listeningAt(address);
    this.search = new ManagerSearch(loop, transport, random);
    this.giveUpAtMillis = loop.uptimeMillis() + FIRST_JOIN_TIMEOUT.toMillis();
  }

  /**
   * Completes at the first join, or fails if the settings make a join impossible. After the first
   * join, the node never stops trying to rejoin.
   */
  Future<Void> start() {
    return transport
        .serve(address, this::handle)
        .onSuccess(listening -> joinNext())
        .compose(listening -> firstJoin.future());
  }

  @Override
  public boolean isOnline() {
    return online;
  }

  @Override
  public Consumer<NodeEvent> currentSession() {
    return session != null ? session.sender()::send : event -> {};
  }

  Future<Frame> request(Frame frame) {
    return online
        ? transport.request(resourceManager, frame, REQUEST_TIMEOUT_MILLIS)
        : Future.failedFuture(Refusal.unavailable("the node has no ResourceManager just now"));
  }

  /**
   * Ends the session for good, and deregisters the node. The result never fails, since the node
   * stops either way.
   */
  Future<Void> stop() {
    stopped = true;
    Session last = online ? session : null;
    leave();
    return last == null
        ? Future.succeededFuture()
        : transport
            .request(
                resourceManager,
                new Frame.Deregister(profile.id(), last.id()),
                DEREGISTER_TIMEOUT_MILLIS)
            .<Void>mapEmpty()
            .otherwiseEmpty();
  }

  private void onLeaderAnnouncement(Frame.LeaderAnnouncement announcement) {
    // Only an active ResourceManager probes, so such a join is about to succeed.
    boolean beingAdmitted =
        session != null
            && !online
            && session.probed().future().isComplete()
            && resourceManager.equals(announcement.address());
    if (!stopped && announcement.epoch() > epoch && !beingAdmitted) {
      epoch = announcement.epoch();
      leave();
      search.beginAt(announcement.address());
      joinNext();
    }
  }

  private void joinNext() {
    if (session == null && !stopped && !firstJoin.future().failed()) {
      join(search.next());
    }
  }

  private void join(String chosen) {
    String id = Long.toHexString(random.nextLong());
    SessionSender<NodeEvent> sender =
        new SessionSender<>(
            loop,
            transport,
            chosen,
            new Outbox<>(SessionSender.CAPACITY, MAX_QUEUED_BYTES, Footprint::of),
            batch -> new Frame.Events(profile.id(), id, batch.first(), batch.messages()),
            cause -> {
              if (cause instanceof Refusal) {
                search.beginAt(chosen);
              } else {
                search.beginAfter(chosen);
              }
              retry(cause);
            });
    sender.onAcknowledged(listener::onAcknowledged);
    Session joining = new Session(id, Promise.promise(), new Inbox(), sender, Promise.promise());
    session = joining;
    resourceManager = chosen;
    transport
        .request(chosen, new Frame.Join(id, profile), JOIN_TIMEOUT_MILLIS)
        .compose(
            reply ->
                reply instanceof Frame.Welcome welcome
                    ? listener.accept(welcome).map(reply)
                    : Future.succeededFuture(reply))
        .onComplete(
            result -> {
              if (!joining.equals(session)) {
                return;
              }
              if (result.failed()) {
                joinFailed(result.cause());
              } else if (result.result() instanceof Frame.Welcome welcome) {
                open(joining, welcome);
              } else {
                leave();
                search.beginAt(chosen);
                loop.after(random.nextInt(BUSY_PAUSE_MILLIS), this::joinNext);
              }
            });
  }

  private void open(Session joined, Frame.Welcome welcome) {
    LOG.info("node {} joined the cluster at epoch {}", profile.id(), welcome.epoch());
    lastWarning = "";
    epoch = Math.max(epoch, welcome.epoch());
    joined.sender().start();
    // Send a heartbeat at once, since the leases may have had no renewal for a while.
    joined.sender().flush();
    scheduleHeartbeat(welcome.heartbeatMillis(), joined, welcome.heartbeatMillis());
    online = true;
    listener.onJoined();
    // Orders are released only after the listener has run. Otherwise a master would take this
    // session's exits as the continuation of the last session's.
    joined.opened().complete(welcome);
    firstJoin.tryComplete();
  }

  /** Any batch shows that the node is alive, so a busy node sends no heartbeats. */
  private void scheduleHeartbeat(long millis, Session joined, long periodMillis) {
    loop.after(
        millis,
        () -> {
          if (joined.equals(session)) {
            long leftMillis = periodMillis - joined.sender().millisSinceSent();
            boolean due = leftMillis <= periodMillis / 10;
            if (due) {
              joined.sender().flush();
            }
            scheduleHeartbeat(due ? periodMillis : leftMillis, joined, periodMillis);
          }
        });
  }

  private void joinFailed(Throwable cause) {
    if (firstJoin.future().isComplete()) {
      retry(cause);
    } else if (isPermanent(cause)) {
      firstJoin.fail(cause);
    } else if (loop.uptimeMillis() > giveUpAtMillis) {
      firstJoin.fail(
          Refusal.unavailable(
              "could not join in %s: %s; check 'weft cluster', and that the ResourceManagers find this node at %s (network.advertisedHost)"
                  .formatted(
                      Durations.format(FIRST_JOIN_TIMEOUT),
                      IoErrors.describe(cause),
                      transport.endpoint())));
    } else {
      retry(cause);
      if (!(cause instanceof Refusal)) {
        transport.checkReachable().onFailure(this::onUnreachable);
      }
    }
  }

  private void onUnreachable(Throwable refusal) {
    if (++failedCallBacks >= FAILED_CALL_BACKS_BEFORE_GIVING_UP) {
      firstJoin.tryFail(refusal);
    }
  }

  private void retry(Throwable cause) {
    String warning = cause instanceof Refusal ? IoErrors.describe(cause) : "it does not answer";
    if (firstJoin.future().isComplete()
        && (lastWarning.isEmpty() || (isPermanent(cause) && !warning.equals(lastWarning)))) {
      LOG.warn(
          "node {} has no ResourceManager, and keeps its containers while it tries again: {}",
          profile.id(),
          warning);
      lastWarning = warning;
    }
    leave();
    loop.after(search.pauseMillis(), this::joinNext);
  }

  private void leave() {
    Session left = session;
    session = null;
    online = false;
    if (left != null) {
      left.sender().close();
      left.opened().tryFail(Refusal.unavailable("the node has left this session"));
      listener.onLeft();
    }
  }

  private Future<Frame> handle(Frame frame) {
    if (frame instanceof Frame.Probe probe) {
      failedCallBacks = 0;
      // A join that arrives twice would restart the session at one end only.
      if (!current(probe.session()).probed().tryComplete()) {
        throw Refusal.unavailable("this join has been answered");
      }
      return Future.succeededFuture(new Frame.NodeStatus(listener.status()));
    }
    if (frame instanceof Frame.Orders orders) {
      return current(orders.session())
          .opened()
          .future()
          .map(welcome -> handleOrders(orders, welcome));
    }
    if (frame instanceof Frame.LeaderAnnouncement announcement) {
      onLeaderAnnouncement(announcement);
      return Future.succeededFuture(new Frame.Ack());
    }
    throw Refusal.invalid("a NodeManager takes no " + frame.getClass().getSimpleName());
  }

  private Frame handleOrders(Frame.Orders orders, Frame.Welcome welcome) {
    if (orders.epoch() != welcome.epoch()) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN, "this node takes orders at epoch " + welcome.epoch() + " only");
    }
    current(orders.session())
        .inbox()
        .accept(orders.first(), orders.orders())
        .forEach(listener::onOrder);
    return new Frame.Ack();
  }

  private Session current(String id) {
    if (session == null || !session.id().equals(id)) {
      throw Refusal.unavailable("the node has left this session");
    }
    return session;
  }

  private static boolean isPermanent(Throwable cause) {
    return cause instanceof Refusal refusal && refusal.kind() != Refusal.Kind.UNAVAILABLE;
  }
}
