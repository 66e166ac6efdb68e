package io.weft.control.manager;

import static java.util.stream.Collectors.joining;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.control.SessionSender;
import io.weft.control.Turnstile;
import io.weft.control.Wire;
import io.weft.engine.Decision;
import io.weft.protocol.Loop;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.Inbox;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The ResourceManager's end of each node's session. */
final class NodeSessions {
  private static final Logger LOG = LoggerFactory.getLogger(NodeSessions.class);
  private static final long PROBE_TIMEOUT_MILLIS = 2000;

  /**
   * After a takeover all nodes come at once, each with all that it holds, and a user's request
   * would wait behind them all.
   */
  private static final int JOINS_AT_ONCE = 2;

  /**
   * A node gives a join up after three seconds. In a long line, each would otherwise get its turn
   * just too late to hear the answer, and none would ever get in.
   */
  private static final long LONGEST_WAIT_TO_JOIN_MILLIS = 1000;

  /**
   * A frame costs far more than an order in it. When orders come faster than frames can leave, they
   * thus share them.
   */
  private static final int BATCHES_AT_ONCE = 64;

  /**
   * An order is made when it leaves, since a signed grant is ten times the size of one that waits.
   */
  private record Session(String id, Inbox inbox, SessionSender<Supplier<NodeOrder>> sender) {}

  private final Map<String, Session> sessions = new HashMap<>();

  /** By node, the session of its last join. An earlier one that is slower must not replace it. */
  private final Map<String, String> joining = new HashMap<>();

  private final Turnstile joins;
  private final Turnstile batches;
  private final Loop loop;
  private final Wire wire;
  private final EngineLoop engine;
  private final String managerId;
  private final Frame.Welcome welcome;

  NodeSessions(Loop loop, Wire wire, EngineLoop engine, String managerId, Frame.Welcome welcome) {
    this.wire = wire;
    this.engine = engine;
    this.loop = loop;
    this.joins = new Turnstile(loop, JOINS_AT_ONCE);
    this.batches = new Turnstile(loop, BATCHES_AT_ONCE);
    this.managerId = managerId;
    this.welcome = welcome;
  }

  Future<Frame> handle(Frame frame) {
    if (frame instanceof Frame.Join join) {
      String node = join.node().id();
      joining.put(node, join.session());
      long cameAtMillis = loop.uptimeMillis();
      return joins
          .pass(() -> begin(join, cameAtMillis))
          .compose(
              reply ->
                  joining.remove(node, join.session())
                      ? admit(join, ((Frame.Holdings) reply).containers())
                      : overtaken())
          .onFailure(cause -> joining.remove(node, join.session()));
    }
    if (frame instanceof Frame.Events events) {
      return hear(events);
    }
    if (frame instanceof Frame.Farewell farewell) {
      current(farewell.node(), farewell.session());
      LOG.info("node {} is stopping, and has restartGrace to return", farewell.node());
      end(farewell.node());
      engine.excuse(farewell.node());
      return Future.succeededFuture(new Frame.Ack());
    }
    throw Refusal.invalid("a ResourceManager takes no " + frame.getClass().getSimpleName());
  }

  /** An order for a node without a session is dropped: its next join makes up for it. */
  void send(String node, Supplier<NodeOrder> order) {
    Session session = sessions.get(node);
    if (session != null) {
      session.sender().send(order);
    }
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

  private Session current(String node, String id) {
    Session session = sessions.get(node);
    if (session == null || !session.id().equals(id)) {
      throw Refusal.unavailable("the ResourceManager has ended this session");
    }
    return session;
  }

  private Future<Frame> begin(Frame.Join join, long cameAtMillis) {
    if (loop.uptimeMillis() - cameAtMillis > LONGEST_WAIT_TO_JOIN_MILLIS) {
      return Future.failedFuture(Refusal.unavailable("other nodes are joining; try again"));
    }
    return join.session().equals(joining.get(join.node().id())) ? probe(join) : overtaken();
  }

  private static Future<Frame> overtaken() {
    return Future.failedFuture(Refusal.unavailable("a later join has overtaken this one"));
  }

  private Future<Frame> probe(Frame.Join join) {
    return wire.request(join.busAddress(), new Frame.Probe(join.session()), PROBE_TIMEOUT_MILLIS)
        .recover(
            cause -> {
              if (cause instanceof Refusal) {
                return Future.failedFuture(cause);
              }

              // Silence proves nothing on a busy host, but its kernel still takes a connection.
              return wire.canConnectTo(join.endpoint())
                  .compose(
                      listens ->
                          listens
                              ? Future.failedFuture(
                                  Refusal.unavailable(
                                      "the node at " + join.endpoint() + " did not answer in time"))
                              : turnAway(join));
            });
  }

  private Future<Frame> turnAway(Frame.Join join) {
    Refusal unreachable =
        Refusal.failed(
            "the ResourceManager %s cannot reach node %s at %s; set its network.advertisedHost and network.advertisedBusPort to where it can be reached"
                .formatted(managerId, join.node().id(), join.endpoint()));
    LOG.warn("{}", unreachable.getMessage());
    return wire.postNotice(join.busAddress(), unreachable)
        .transform(posted -> Future.failedFuture(unreachable));
  }

  private Future<Frame> admit(Frame.Join join, List<NodeEvent> containers) {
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
    SessionSender<Supplier<NodeOrder>> sender =
        new SessionSender<>(
            loop,
            wire,
            join.busAddress(),
            batch ->
                new Frame.Orders(
                    welcome.epoch(),
                    join.session(),
                    batch.first(),
                    batch.messages().stream().map(Supplier::get).toList()),
            cause -> {
              LOG.warn("lost touch with node {}: {}", node, IoErrors.describe(cause));
              end(node);
              engine.disconnect(node);
            });
    end(node);
    sessions.put(node, new Session(join.session(), new Inbox(), sender));
    sender.takeTurnsAt(batches);
    sender.start();
  }

  /**
   * Acknowledges before the commit: if that never comes, the session ends with the lead. But an
   * acknowledgement renews the node's leases, so it waits for the commit if another ResourceManager
   * may have taken over long ago.
   */
  private Future<Frame> hear(Frame.Events batch) {
    Session session = current(batch.node(), batch.session());
    List<NodeEvent> fresh = session.inbox().accept(batch.first(), batch.events());
    boolean confirmed = engine.millisSinceConfirmed() < welcome.nodeTimeoutMillis() / 10;
    if (confirmed && fresh.isEmpty() && engine.staysInTouch(batch.node())) {
      return Future.succeededFuture(new Frame.Ack());
    }
    Future<Boolean> committed =
        engine.decide((current, now) -> current.hear(batch.node(), fresh, now));
    committed
        .otherwise(false)
        .onSuccess(
            heard -> {
              if (!heard && session.equals(sessions.get(batch.node()))) {
                end(batch.node());
                engine.disconnect(batch.node());
              }
            });
    return confirmed ? Future.succeededFuture(new Frame.Ack()) : committed.map(new Frame.Ack());
  }
}
