package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cluster.ControlBus;
import io.weft.cluster.SessionSender;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.Inbox;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node's end of its session with the ResourceManager. It joins again whenever the session breaks.
 */
final class ManagerLink {
  private static final Logger LOG = LoggerFactory.getLogger(ManagerLink.class);
  private static final long JOIN_TIMEOUT_MILLIS = 3000;
  private static final long JOIN_PAUSE_MILLIS = 200;
  private static final Duration FIRST_JOIN_PATIENCE = Duration.ofMinutes(1);

  /** One may fail for a lost packet. */
  private static final int FAILED_PROBES_BEFORE_GIVING_UP = 2;

  /** The node, as its link sees it. */
  interface Node {
    List<NodeEvent> containers();

    /** Fails if the epoch is older than one that the node has accepted. */
    Future<Void> accept(Frame.Welcome welcome);

    void joined();

    void left();

    /** The ResourceManager has acknowledged a batch that was sent this long ago. */
    void heard(Duration roundTrip);

    void obey(NodeOrder order);
  }

  private record Session(
      String id, Inbox inbox, SessionSender<NodeEvent> sender, Promise<Frame.Welcome> opened) {}

  private final Promise<Void> firstJoin = Promise.promise();
  private final ControlBus bus;
  private final NodeProfile profile;
  private final Node node;
  private final String address;
  private final long giveUpAtNanos = System.nanoTime() + FIRST_JOIN_PATIENCE.toNanos();
  private @Nullable Session session;
  private long heartbeatTimer = -1;
  private int failedProbes;
  private String lastComplaint = "";

  ManagerLink(ControlBus bus, NodeProfile profile, Node node) {
    this.bus = bus;
    this.profile = profile;
    this.node = node;
    // New at each start, so that no route to an earlier NodeManager can lead here or hide this one.
    this.address = "weft.node." + profile.id() + "." + UUID.randomUUID();
  }

  /**
   * Completes at the first join, or fails if the settings rule one out. After it, the link never
   * gives up.
   */
  Future<Void> start() {
    return bus.serve(address, this::handle)
        .onSuccess(listening -> join())
        .compose(listening -> firstJoin.future());
  }

  /** Without a session the event is dropped: the next join carries what it said. */
  void send(NodeEvent event) {
    currentSession().accept(event);
  }

  boolean isOnline() {
    return session != null && session.opened().future().succeeded();
  }

  Consumer<NodeEvent> currentSession() {
    return session != null ? session.sender()::send : event -> {};
  }

  private void join() {
    String id = UUID.randomUUID().toString();
    SessionSender<NodeEvent> sender =
        new SessionSender<>(
            bus,
            ControlBus.RESOURCE_MANAGER,
            batch -> new Frame.Events(profile.id(), id, batch.first(), batch.messages()),
            this::retry);
    sender.onAcknowledged(node::heard);
    Session joining = new Session(id, new Inbox(), sender, Promise.promise());
    session = joining;
    bus.request(
            ControlBus.RESOURCE_MANAGER,
            new Frame.Join(id, profile, address, bus.endpoint(), node.containers()),
            JOIN_TIMEOUT_MILLIS)
        .map(Frame.Welcome.class::cast)
        .compose(welcome -> node.accept(welcome).map(welcome))
        .onComplete(
            result -> {
              if (!joining.equals(session)) {
                return;
              }
              if (result.succeeded()) {
                open(joining, result.result());
              } else {
                joinFailed(result.cause());
              }
            });
  }

  private void open(Session joined, Frame.Welcome welcome) {
    LOG.info("node {} joined the cluster at epoch {}", profile.id(), welcome.epoch());
    lastComplaint = "";
    heartbeatTimer =
        bus.vertx().setPeriodic(welcome.heartbeatMillis(), due -> joined.sender().flush());
    joined.sender().start();
    joined.opened().complete(welcome);
    node.joined();
    firstJoin.tryComplete();
  }

  private void joinFailed(Throwable cause) {
    if (firstJoin.future().isComplete()) {
      retry(cause);
    } else if (cause instanceof Refusal refusal && refusal.kind() != Refusal.Kind.UNAVAILABLE) {
      firstJoin.fail(refusal);
    } else if (System.nanoTime() - giveUpAtNanos > 0) {
      firstJoin.fail(
          Refusal.unavailable(
              "could not join in %s: %s; check that the ResourceManager finds this node at %s (network.advertisedHost)"
                  .formatted(
                      Durations.format(FIRST_JOIN_PATIENCE),
                      IoErrors.describe(cause),
                      bus.endpoint())));
    } else {
      bus.checkNotice(address)
          .onComplete(
              notice -> {
                if (notice.cause() instanceof Refusal unreachable
                    && ++failedProbes >= FAILED_PROBES_BEFORE_GIVING_UP) {
                  firstJoin.fail(unreachable);
                } else {
                  retry(cause);
                }
              });
    }
  }

  private void retry(Throwable cause) {
    String complaint = cause instanceof Refusal ? IoErrors.describe(cause) : "it does not answer";
    if (firstJoin.future().isComplete() && !complaint.equals(lastComplaint)) {
      LOG.warn(
          "node {} has no ResourceManager, and keeps its containers while it tries again: {}",
          profile.id(),
          complaint);
      lastComplaint = complaint;
    }
    if (session != null) {
      session.sender().close();
      session.opened().tryFail(Refusal.unavailable("the node has left this session"));
      session = null;
      node.left();
    }
    bus.vertx().cancelTimer(heartbeatTimer);
    bus.vertx().setTimer(JOIN_PAUSE_MILLIS, due -> join());
  }

  private Future<Frame> handle(Frame frame) {
    if (frame instanceof Frame.Probe probe) {
      failedProbes = 0;
      current(probe.session());
      return Future.succeededFuture(new Frame.Ack());
    }
    if (frame instanceof Frame.Orders orders) {
      return current(orders.session()).opened().future().map(welcome -> obey(orders, welcome));
    }
    throw Refusal.invalid("a NodeManager takes no " + frame.getClass().getSimpleName());
  }

  private Frame obey(Frame.Orders orders, Frame.Welcome welcome) {
    if (orders.epoch() != welcome.epoch()) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN, "this node takes orders at epoch " + welcome.epoch() + " only");
    }
    current(orders.session()).inbox().accept(orders.first(), orders.orders()).forEach(node::obey);
    return new Frame.Ack();
  }

  private Session current(String id) {
    if (session == null || !session.id().equals(id)) {
      throw Refusal.unavailable("the node has left this session");
    }
    return session;
  }
}
