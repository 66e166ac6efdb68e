package io.weft.controller;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.engine.decision.Decision;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Footprint;
import io.weft.protocol.Grant;
import io.weft.protocol.Loop;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.SignedGrant;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.Inbox;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.protocol.session.Outbox;
import io.weft.protocol.transport.ConcurrencyLimiter;
import io.weft.protocol.transport.SessionSender;
import io.weft.protocol.transport.Transport;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The ResourceManager's end of each node's session. */
final class NodeSessions {
  private static final Logger LOG = LoggerFactory.getLogger(NodeSessions.class);

  /**
   * Limits the frames in flight. A frame costs far more than an order in it, and with this limit,
   * orders share frames when they come faster than frames can leave.
   */
  private static final int BATCHES_AT_ONCE = 64;

  private static final long BATCH_PERMIT_MILLIS = 50;

  /**
   * Adding up the queued bytes visits every session, so it is done at most once in this many
   * orders.
   */
  private static final int ORDERS_PER_COUNT = 64;

  /** An order that waits in a session. */
  private interface Pending {
    NodeOrder toOrder(ClusterKey key);
  }

  /**
   * A grant that is signed only when it is sent, since a signed grant holds a copy of the launch.
   */
  private record Unsigned(Grant grant) implements Pending {
    @Override
    public NodeOrder toOrder(ClusterKey key) {
      return new NodeOrder.Start(grant.id(), SignedGrant.sign(grant, key));
    }
  }

  private record Ready(NodeOrder order) implements Pending {
    @Override
    public NodeOrder toOrder(ClusterKey key) {
      return order;
    }
  }

  private record Session(
      String id, Inbox inbox, LaunchSlots launches, SessionSender<Pending> sender) {}

  private final Map<String, Session> sessions = new HashMap<>();

  private final NodeJoins joins;
  private final Heartbeats heartbeats;
  private final ConcurrencyLimiter batches;
  private final Loop loop;
  private final Transport transport;
  private final EngineLoop engine;

  private final Frame.Welcome welcome;
  private final long maxQueuedBytes;
  private int ordersSinceCount;

  /** {@code maxQueuedBytes} bounds the orders that wait in all sessions together. */
  NodeSessions(
      Loop loop,
      Transport transport,
      EngineLoop engine,
      Frame.Welcome welcome,
      long maxQueuedBytes) {
    this.maxQueuedBytes = maxQueuedBytes;
    this.transport = transport;
    this.engine = engine;
    this.loop = loop;
    this.joins = new NodeJoins(loop, transport, this::finishJoin);
    this.heartbeats = new Heartbeats(loop, welcome.nodeTimeoutMillis());
    this.batches = new ConcurrencyLimiter(loop, BATCHES_AT_ONCE, BATCH_PERMIT_MILLIS);

    this.welcome = welcome;
  }

  void announceTo(List<NodeProfile> nodes) {
    joins.announce(welcome.epoch(), nodes);
  }

  /** Takes a frame if it is a heartbeat that the engine need not see. Any thread may call this. */
  boolean tryHeartbeat(Frame frame) {
    return frame instanceof Frame.Events batch
        && batch.events().isEmpty()
        && isConfirmed()
        && heartbeats.tryTake(batch.node(), batch.session());
  }

  List<String> collectHeartbeats() {
    return heartbeats.collect();
  }

  Future<Frame> handle(Frame frame) {
    if (frame instanceof Frame.Join join) {
      return joins.handle(join);
    }
    if (frame instanceof Frame.Events events) {
      return onEvents(events);
    }
    if (frame instanceof Frame.PinSource ask) {
      return engine
          .decide((current, now) -> current.pin(ask.container(), ask.source(), ask.found()))
          .map(pin -> new Frame.Pinned(pin.orElse(null)));
    }
    if (frame instanceof Frame.Deregister deregister) {
      current(deregister.node(), deregister.session());
      LOG.info("node {} is stopping, and has restartGrace to return", deregister.node());
      end(deregister.node());
      engine.deregister(deregister.node());
      return Future.succeededFuture(new Frame.Ack());
    }
    throw Refusal.invalid("a ResourceManager takes no " + frame.getClass().getSimpleName());
  }

  void start(Grant grant) {
    String node = grant.node();
    Session session = sessions.get(node);
    if (session != null) {
      queue(node, new Unsigned(session.launches().shorten(grant, order -> send(node, order))));
    }
  }

  void send(String node, NodeOrder order) {
    queue(node, new Ready(order));
  }

  void end(String node) {
    heartbeats.close(node);
    Session session = sessions.remove(node);
    if (session != null) {
      session.sender().close();
    }
  }

  void endAll() {
    joins.stop();
    List.copyOf(sessions.keySet()).forEach(this::end);
  }

  private void disconnect(String node) {
    end(node);
    engine.disconnect(node);
  }

  /**
   * An order for a node without a session is dropped. The engine repeats it, if need be, at the
   * node's next join.
   */
  private void queue(String node, Pending order) {
    Session session = sessions.get(node);
    if (session != null) {
      session.sender().send(order);
    }
    if (++ordersSinceCount > Math.max(ORDERS_PER_COUNT, sessions.size())) {
      ordersSinceCount = 0;
      while (senders().mapToLong(SessionSender::bytes).sum() > maxQueuedBytes) {
        senders().max(Comparator.comparingLong(SessionSender::bytes)).orElseThrow().overflow();
      }
    }
  }

  private Stream<SessionSender<Pending>> senders() {
    return sessions.values().stream().map(Session::sender);
  }

  private Session current(String node, String id) {
    Session session = sessions.get(node);
    if (session == null || !session.id().equals(id)) {
      throw ended();
    }
    return session;
  }

  private Future<Frame> finishJoin(Frame.Join join, List<NodeEvent> containers) {
    String node = join.node().id();
    return engine
        .decide(
            (current, now) -> {
              Decision<Boolean> joined = current.join(join.node(), containers, now);
              // The join accounts for all that the old session has not delivered, in both
              // directions.
              end(node);
              return joined;
            })
        .map(
            committed -> {
              open(join);
              LOG.info(
                  "node {} joined with {} and {} containers",
                  node,
                  join.node().capacity(),
                  NodeEvent.containersIn(containers).size());
              return welcome;
            });
  }

  private void open(Frame.Join join) {
    String node = join.node().id();
    SessionSender<Pending> sender =
        new SessionSender<>(
            loop,
            transport,
            requireNonNull(join.node().busAddress()),
            new Outbox<>(SessionSender.CAPACITY, maxQueuedBytes, Footprint::besidesState),
            batch ->
                new Frame.Orders(
                    welcome.epoch(),
                    join.session(),
                    batch.first(),
                    batch.messages().stream().map(each -> each.toOrder(transport.key())).toList()),
            cause -> {
              LOG.warn("lost touch with node {}: {}", node, IoErrors.describe(cause));
              disconnect(node);
            });
    end(node);
    sessions.put(node, new Session(join.session(), new Inbox(), new LaunchSlots(), sender));
    heartbeats.open(node, join.session());
    sender.useLimiter(batches);
    sender.start();
  }

  /**
   * Handles a batch of events, and usually acknowledges it before the commit. If the commit never
   * comes, the session ends with the epoch.
   *
   * <p>The acknowledgement renews the node's leases. So it waits for the commit if another
   * ResourceManager may have taken over long ago, or if the node may have been declared lost. It
   * also waits while the journal is behind, which slows the node down.
   */
  private Future<Frame> onEvents(Frame.Events batch) {
    String node = batch.node();
    Session session = current(node, batch.session());
    List<NodeEvent> fresh = session.inbox().accept(batch.first(), batch.events());
    boolean inTouch = engine.tryHeartbeat(node);
    if (inTouch) {
      heartbeats.onBatch(node);
    }
    boolean safe = inTouch && isConfirmed();
    if (safe && fresh.isEmpty()) {
      return Future.succeededFuture(new Frame.Ack());
    }
    Future<Frame> committed =
        engine
            .decideForNode((current, now) -> current.onNodeEvents(node, fresh, now))
            .<Frame>compose(
                hasSession ->
                    hasSession
                        ? Future.succeededFuture(new Frame.Ack())
                        : Future.failedFuture(ended()))
            .onFailure(
                cause -> {
                  if (session.equals(sessions.get(node))) {
                    disconnect(node);
                  }
                });
    return safe && !engine.isBehind() ? Future.succeededFuture(new Frame.Ack()) : committed;
  }

  private boolean isConfirmed() {
    return engine.millisSinceConfirmed() < welcome.nodeTimeoutMillis() / 10;
  }

  private static Refusal ended() {
    return Refusal.unavailable("the ResourceManager has ended this session");
  }
}
