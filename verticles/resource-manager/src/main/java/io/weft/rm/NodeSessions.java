package io.weft.rm;

import io.vertx.core.Future;
import io.vertx.core.eventbus.ReplyException;
import io.vertx.core.eventbus.ReplyFailure;
import io.weft.api.Refusal;
import io.weft.cluster.ControlBus;
import io.weft.cluster.SessionSender;
import io.weft.engine.Decision;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.Inbox;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The ResourceManager's end of each node's session. */
final class NodeSessions {
  private static final Logger LOG = LoggerFactory.getLogger(NodeSessions.class);
  private static final long PROBE_TIMEOUT_MILLIS = 2000;

  private record Session(String id, Inbox inbox, SessionSender<NodeOrder> sender) {}

  private final Map<String, Session> sessions = new HashMap<>();
  private final ControlBus bus;
  private final EngineLoop loop;
  private final String managerId;
  private final Frame.Welcome welcome;

  NodeSessions(ControlBus bus, EngineLoop loop, String managerId, Frame.Welcome welcome) {
    this.bus = bus;
    this.loop = loop;
    this.managerId = managerId;
    this.welcome = welcome;
  }

  Future<Frame> handle(Frame frame) {
    if (frame instanceof Frame.Join join) {
      return probe(join).compose(reached -> admit(join));
    }
    if (frame instanceof Frame.Events events) {
      return hear(events);
    }
    throw Refusal.invalid("a ResourceManager takes no " + frame.getClass().getSimpleName());
  }

  /** An order for a node without a session is dropped: its next join makes up for it. */
  void send(String node, NodeOrder order) {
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

  private Future<Frame> probe(Frame.Join join) {
    return bus.request(join.busAddress(), new Frame.Probe(join.session()), PROBE_TIMEOUT_MILLIS)
        .recover(
            cause -> {
              if (cause instanceof Refusal) {
                return Future.failedFuture(cause);
              }
              if (cause instanceof ReplyException reply
                  && reply.failureType() == ReplyFailure.NO_HANDLERS) {
                // As while Hazelcast merges its members again, which no setting would cure.
                return Future.failedFuture(
                    Refusal.unavailable("the bus does not list this node yet"));
              }
              // Silence proves nothing on a busy host, but its kernel still takes a connection.
              return bus.canConnectTo(join.endpoint())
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
    return bus.postNotice(join.busAddress(), unreachable)
        .transform(posted -> Future.failedFuture(unreachable));
  }

  private Future<Frame> admit(Frame.Join join) {
    String node = join.node().id();
    return loop.decide(
            (engine, now) -> {
              Decision<Boolean> joined = engine.join(join.node(), join.containers(), now);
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
                  join.containers().size());
              return welcome;
            });
  }

  private void open(Frame.Join join) {
    String node = join.node().id();
    SessionSender<NodeOrder> sender =
        new SessionSender<>(
            bus,
            join.busAddress(),
            batch ->
                new Frame.Orders(welcome.epoch(), join.session(), batch.first(), batch.messages()),
            cause -> {
              LOG.warn("lost touch with node {}: {}", node, IoErrors.describe(cause));
              end(node);
              loop.disconnect(node);
            });
    end(node);
    sessions.put(node, new Session(join.session(), new Inbox(), sender));
    sender.start();
  }

  /** Acknowledges before the commit: if that never comes, the session dies with this process. */
  private Future<Frame> hear(Frame.Events batch) {
    Session session = sessions.get(batch.node());
    if (session == null || !session.id().equals(batch.session())) {
      throw Refusal.unavailable("the ResourceManager has ended this session");
    }
    List<NodeEvent> fresh = session.inbox().accept(batch.first(), batch.events());
    loop.decide((engine, now) -> engine.hear(batch.node(), fresh, now))
        .otherwise(false)
        .onSuccess(
            heard -> {
              if (!heard && session.equals(sessions.get(batch.node()))) {
                end(batch.node());
                loop.disconnect(batch.node());
              }
            });
    return Future.succeededFuture(new Frame.Ack());
  }
}
