package io.weft.controller;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.Refusal;
import io.weft.protocol.Loop;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.transport.ConcurrencyLimiter;
import io.weft.protocol.transport.Transport;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Paces the nodes' joins. After a takeover all nodes join at once, each with all its containers,
 * and a user's request would wait behind them all.
 */
final class NodeJoins {
  private static final long REQUEST_TIMEOUT_MILLIS = 2000;
  private static final int JOINS_AT_ONCE = 32;
  private static final int ANNOUNCEMENTS_AT_ONCE = 128;

  /** After so many, the node has given up its old session and searches by itself. */
  private static final int ANNOUNCEMENT_TRIES = 5;

  /** A node that takes longer than this to answer is probably gone, and holds up no other. */
  private static final long PERMIT_MILLIS = 250;

  /**
   * How long a join may wait for its turn. A node abandons a join after three seconds. In a long
   * queue, each join would otherwise be answered just too late, and no node would ever get in.
   */
  private static final long QUEUE_TIMEOUT_MILLIS = 1000;

  /** Opens a node's session, given the state of its containers, and returns the reply. */
  interface Admitter {
    Future<Frame> admit(Frame.Join join, List<NodeEvent> containers);
  }

  /**
   * By node, the session of its latest join. An earlier, slower join must not replace that session.
   */
  private final Map<String, String> joining = new HashMap<>();

  /** By node, what completes once a node that is owed an announcement has had its join answered. */
  private final Map<String, Promise<Void>> awaited = new HashMap<>();

  private final Loop loop;
  private final Transport transport;
  private final Admitter admitter;
  private final ConcurrencyLimiter joins;
  private final ConcurrencyLimiter announcements;

  NodeJoins(Loop loop, Transport transport, Admitter admitter) {
    this.loop = loop;
    this.transport = transport;
    this.admitter = admitter;
    this.joins = new ConcurrencyLimiter(loop, JOINS_AT_ONCE, PERMIT_MILLIS);
    this.announcements = new ConcurrencyLimiter(loop, ANNOUNCEMENTS_AT_ONCE, PERMIT_MILLIS);
  }

  /**
   * Tells nodes that this ResourceManager is active, unless they have found it by their turn. They
   * would otherwise take seconds to notice. Each join makes room for the next announcement, so the
   * nodes come about as fast as they can be taken.
   */
  void announce(long epoch, List<NodeProfile> nodes) {
    Frame announcement =
        new Frame.LeaderAnnouncement(epoch, transport.addressOf(Transport.RESOURCE_MANAGER));
    for (NodeProfile node : nodes) {
      String address = node.busAddress();
      if (address != null) {
        awaited.put(node.id(), Promise.promise());
        announce(node.id(), address, announcement, ANNOUNCEMENT_TRIES);
      }
    }
  }

  Future<Frame> handle(Frame.Join join) {
    String node = join.node().id();
    joining.put(node, join.session());
    long cameAtMillis = loop.uptimeMillis();
    return joins
        .submit(() -> probe(join, cameAtMillis))
        .compose(
            reply -> {
              if (!joining.remove(node, join.session())) {
                return superseded();
              }
              return reply instanceof Frame.NodeStatus status
                  ? admitter.admit(join, status.containers())
                  : Future.succeededFuture(reply);
            })
        .onComplete(
            over -> {
              joining.remove(node, join.session());
              Optional.ofNullable(awaited.remove(node)).ifPresent(Promise::complete);
            });
  }

  /** Drops the joins and announcements that wait. */
  void stop() {
    joining.clear();
    awaited.clear();
  }

  private void announce(String node, String address, Frame announcement, int triesLeft) {
    announcements.submit(
        () -> {
          Promise<Void> answered = awaited.get(node);
          if (answered == null || joining.containsKey(node) || triesLeft == 0) {
            return Future.succeededFuture();
          }
          transport
              .request(address, announcement, REQUEST_TIMEOUT_MILLIS)
              .onFailure(lost -> announce(node, address, announcement, triesLeft - 1));
          return answered.future();
        });
  }

  private Future<Frame> probe(Frame.Join join, long cameAtMillis) {
    if (!join.session().equals(joining.get(join.node().id()))) {
      return superseded();
    }
    if (loop.uptimeMillis() - cameAtMillis > QUEUE_TIMEOUT_MILLIS) {
      return Future.succeededFuture(new Frame.Busy());
    }
    String address = requireNonNull(join.node().busAddress());
    return transport
        .request(address, new Frame.Probe(join.session()), REQUEST_TIMEOUT_MILLIS)
        .recover(
            cause ->
                Future.failedFuture(
                    cause instanceof Refusal
                        ? cause
                        : Refusal.unavailable(
                            "the node at " + address + " did not answer in time")));
  }

  private static Future<Frame> superseded() {
    return Future.failedFuture(Refusal.unavailable("a later join has overtaken this one"));
  }
}
