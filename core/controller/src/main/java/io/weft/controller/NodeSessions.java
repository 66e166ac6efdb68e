package io.weft.controller;

import static java.util.stream.Collectors.joining;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.engine.decision.Decision;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Footprint;
import io.weft.protocol.Grant;
import io.weft.protocol.Loop;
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
  private static final long PROBE_TIMEOUT_MILLIS = 2000;

  /**
   * Limits concurrent joins. After a takeover all nodes join at once, each with all its containers,
   * and a user's request would wait behind them all.
   */
  private static final int JOINS_AT_ONCE = 2;

  /**
   * How long a join may wait for its turn. A node abandons a join after three seconds. In a long
   * queue, each join would otherwise be answered just too late, and no node would ever get in.
   */
  private static final long JOIN_QUEUE_TIMEOUT_MILLIS = 1000;

  /**
   * Limits the frames in flight. A frame costs far more than an order in it, and with this limit,
   * orders share frames when they come faster than frames can leave.
   */
  private static final int BATCHES_AT_ONCE = 64;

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

  /**
   * By node, the session of its latest join. An earlier, slower join must not replace that session.
   */
  private final Map<String, String> joining = new HashMap<>();

  private final ConcurrencyLimiter joins;
  private final ConcurrencyLimiter batches;
  private final Loop loop;
  private final Transport transport;
  private final EngineLoop engine;
  private final String managerId;
  private final Frame.Welcome welcome;
  private final long maxQueuedBytes;
  private int ordersSinceCount;

  /** {@code maxQueuedBytes} bounds the orders that wait in all sessions together. */
  NodeSessions(
      Loop loop,
      Transport transport,
      EngineLoop engine,
      String managerId,
      Frame.Welcome welcome,
      long maxQueuedBytes) {
    this.maxQueuedBytes = maxQueuedBytes;
    this.transport = transport;
    this.engine = engine;
    this.loop = loop;
    this.joins = new ConcurrencyLimiter(loop, JOINS_AT_ONCE);
    this.batches = new ConcurrencyLimiter(loop, BATCHES_AT_ONCE);
    this.managerId = managerId;
    this.welcome = welcome;
  }

  Future<Frame> handle(Frame frame) {
    if (frame instanceof Frame.Join join) {
      String node = join.node().id();
      joining.put(node, join.session());
      long cameAtMillis = loop.uptimeMillis();
      return joins
          .submit(() -> startJoin(join, cameAtMillis))
          .compose(
              reply ->
                  joining.remove(node, join.session())
                      ? finishJoin(join, ((Frame.NodeStatus) reply).containers())
                      : superseded())
          .onFailure(cause -> joining.remove(node, join.session()));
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
    Session session = sessions.remove(node);
    if (session != null) {
      session.sender().close();
    }
  }

  void endAll() {
    sessions.values().forEach(session -> session.sender().close());
    sessions.clear();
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
      throw Refusal.unavailable("the ResourceManager has ended this session");
    }
    return session;
  }

  private Future<Frame> startJoin(Frame.Join join, long cameAtMillis) {
    if (loop.uptimeMillis() - cameAtMillis > JOIN_QUEUE_TIMEOUT_MILLIS) {
      return Future.failedFuture(Refusal.unavailable("other nodes are joining; try again"));
    }
    return join.session().equals(joining.get(join.node().id())) ? probe(join) : superseded();
  }

  private static Future<Frame> superseded() {
    return Future.failedFuture(Refusal.unavailable("a later join has overtaken this one"));
  }

  private Future<Frame> probe(Frame.Join join) {
    return transport
        .request(join.busAddress(), new Frame.Probe(join.session()), PROBE_TIMEOUT_MILLIS)
        .recover(
            cause -> {
              if (cause instanceof Refusal) {
                return Future.failedFuture(cause);
              }

              // A busy node may fail to answer, but its kernel still accepts a connection.
              return transport
                  .canConnectTo(join.endpoint())
                  .compose(
                      listens ->
                          listens
                              ? Future.failedFuture(
                                  Refusal.unavailable(
                                      "the node at " + join.endpoint() + " did not answer in time"))
                              : refuseUnreachable(join));
            });
  }

  private Future<Frame> refuseUnreachable(Frame.Join join) {
    Refusal unreachable =
        Refusal.failed(
            "the ResourceManager %s cannot reach node %s at %s; set its network.advertisedHost and network.advertisedBusPort to where it can be reached"
                .formatted(managerId, join.node().id(), join.endpoint()));
    LOG.warn("{}", unreachable.getMessage());
    return transport
        .postNotice(join.busAddress(), unreachable)
        .transform(posted -> Future.failedFuture(unreachable));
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
            join.busAddress(),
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
    sender.useLimiter(batches);
    sender.start();
  }

  /**
   * Handles a batch of events, and usually acknowledges it before the commit. If the commit never
   * comes, the session ends with the epoch.
   *
   * <p>In two cases the acknowledgement waits for the commit. It renews the node's leases, so it
   * waits if another ResourceManager may have taken over long ago. It also waits while the journal
   * is behind, which slows the node down.
   */
  private Future<Frame> onEvents(Frame.Events batch) {
    Session session = current(batch.node(), batch.session());
    List<NodeEvent> fresh = session.inbox().accept(batch.first(), batch.events());
    boolean confirmed = engine.millisSinceConfirmed() < welcome.nodeTimeoutMillis() / 10;
    if (confirmed && fresh.isEmpty() && engine.tryHeartbeat(batch.node())) {
      return Future.succeededFuture(new Frame.Ack());
    }
    Future<Boolean> committed =
        engine.decideForNode((current, now) -> current.onNodeEvents(batch.node(), fresh, now));
    committed
        .otherwise(false)
        .onSuccess(
            hasSession -> {
              if (!hasSession && session.equals(sessions.get(batch.node()))) {
                disconnect(batch.node());
              }
            });
    return confirmed && !engine.isBehind()
        ? Future.succeededFuture(new Frame.Ack())
        : committed.map(new Frame.Ack());
  }
}
