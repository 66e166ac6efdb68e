package io.weft.proxy;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.util.concurrent.Future;
import io.weft.api.Durations;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gets one request a connection to an instance, and another if the request may be repeated. It
 * holds the request while its service wakes, and counts how each attempt went.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing more could be done if a close failed.
final class Attempts {
  private static final int MAX_INSTANCES = 10;

  /** A request that crashes its instance must not crash them all. */
  private static final int MAX_SENDS = 2;

  private final List<Instance> tried = new ArrayList<>(1);
  private final Upstream upstream;
  private final Request request;
  private final Exchange exchange;
  private @Nullable Instance instance;
  private @Nullable InstanceHandler connection;
  private @Nullable Hold hold;
  private long attemptBegan;
  private boolean failed;

  /** Whether a failed attempt has been counted, which then stands for the request. */
  private boolean counted;

  private int sends;
  private boolean reused;
  private boolean ended;

  Attempts(Upstream upstream, Request request, Exchange exchange) {
    this.upstream = upstream;
    this.request = request;
    this.exchange = exchange;
  }

  String service() {
    return upstream.route().name();
  }

  void start() {
    if (!tryNext() && !hold()) {
      giveUp("has no instance that is ready");
    }
  }

  /** The head of the instance's reply has come. */
  void onAnswer() {
    requireNonNull(instance).meter().countAnswer(System.nanoTime() - attemptBegan);
  }

  /** The request will count as an error. */
  void onServerError() {
    failed = true;
  }

  /** Ends a hold that is in vain. No update tells of a listed instance that has recovered. */
  void expire(long now) {
    if (hold == null || instance != null) {
      return;
    }
    if (upstream.isClosed() || upstream.route().targets().isEmpty()) {
      giveUp("has no instance that is ready");
    } else if (hold.hasExpired(now)) {
      giveUp("did not wake within " + Durations.format(hold.limit()));
    } else {
      retry();
    }
  }

  /** Sends the request again after its connection was lost, and says whether it could. */
  boolean repeat() {
    if (sends >= MAX_SENDS) {
      return false;
    }
    Instance lost = requireNonNull(instance);
    boolean wasReused = reused;
    release(false);
    if (!wasReused) {
      countFailure(lost);
    }
    if (tryNext()) {
      return true;
    }
    // An instance that has closed a kept connection may well take a new one.
    tried.clear();
    return (wasReused && tryNext()) || hold();
  }

  /** Lets go of the instance for good. */
  void end(boolean keepConnection) {
    if (instance != null) {
      instance.meter().countRequest(failed);
    } else if (!ended && !counted) {
      upstream.queue().meter().countRequest(failed);
    }
    ended = true;
    endHold();
    release(keepConnection);
  }

  /** Turns the connection and the client's into a tunnel. */
  void upgrade(Http1Handler client) {
    InstanceHandler upgraded = requireNonNull(connection);
    Tunnel tunnel = new Tunnel(client.connection, requireNonNull(instance), upgraded.channel());
    connection = null;
    end(false);
    client.handOver(tunnel.clientHandler());
    upgraded.handOver(tunnel.instanceHandler());
  }

  private boolean tryNext() {
    attemptBegan = System.nanoTime();
    Instance next = tried.size() < MAX_INSTANCES ? upstream.pick(tried, attemptBegan) : null;
    if (next == null) {
      return false;
    }
    tried.add(next);
    instance = next;
    next.requestBegan(attemptBegan);
    InstanceHandler idle = request.isGrpc() || sends > 0 ? null : next.http1().takeIdle();
    reused = idle != null;
    if (idle != null) {
      send(idle);
    } else {
      Future<Channel> opened = request.isGrpc() ? next.http2().open() : next.http1().open();
      opened.addListener(done -> onOpened(next, opened));
    }
    return true;
  }

  private void onOpened(Instance chosen, Future<Channel> opened) {
    if (opened.isSuccess() && !ended && !chosen.hasLeft()) {
      send(opened.getNow().pipeline().get(InstanceHandler.class));
      return;
    }
    if (opened.isSuccess()) {
      opened.getNow().close();
    }
    release(false);
    if (ended) {
      return;
    }
    // A held request tries again and again, which must not multiply one error.
    if (!chosen.hasLeft() && (hold == null || !counted)) {
      countFailure(chosen);
    }
    // Waiting does not help against an instance that is there and speaks another protocol.
    boolean gone = chosen.hasLeft() || opened.cause() instanceof SocketException;
    if (!tryNext() && !(gone && hold())) {
      String kind = request.isGrpc() ? "HTTP/2 connections without TLS" : "connections";
      giveUp("has no instance that takes " + kind);
    }
  }

  /** Holds or refuses the request if its service scales to zero, and says whether it does. */
  private boolean hold() {
    if (hold != null) {
      return true;
    }
    if (upstream.wakeTime().isZero()) {
      return false;
    }
    int bytes = exchange.heldBytes();
    if (upstream.queue().fits(bytes) && exchange.hold()) {
      hold = new Hold(upstream, upstream.wakeTime(), bytes, this::retry);
    } else {
      giveUp("is waking, and too many requests wait for it");
    }
    return true;
  }

  private void retry() {
    if (instance == null && !ended) {
      tried.clear();
      tryNext();
    }
  }

  private void endHold() {
    if (hold != null) {
      hold.end();
      hold = null;
    }
  }

  private void giveUp(String why) {
    String reason = service() + " " + why;
    // A 503 promises that no instance has seen the request.
    exchange.fail(sends == 0 ? ProxyError.unavailable(reason) : ProxyError.badGateway(reason));
  }

  private void countFailure(Instance culprit) {
    counted = true;
    culprit.meter().countRequest(true);
  }

  private void send(InstanceHandler over) {
    endHold();
    sends++;
    connection = over;
    over.attach(exchange, request.head().method());
    exchange.send(over.channel());
  }

  private void release(boolean keepConnection) {
    Instance used = instance;
    InstanceHandler over = connection;
    instance = null;
    connection = null;
    if (over != null) {
      over.detach();
      if (keepConnection) {
        requireNonNull(used).http1().giveBack(over);
      } else {
        over.channel().close();
      }
    }
    if (used != null) {
      used.requestEnded();
    }
  }
}
