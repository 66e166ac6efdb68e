package io.weft.proxy;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.util.concurrent.Future;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gets one request a connection to an instance, and another if the request may be repeated. */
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
    if (!tryNext()) {
      exchange.fail(ProxyError.unavailable(service() + " has no instance that is ready"));
    }
  }

  /** Sends the request again after its connection was lost, and says whether it could. */
  boolean repeat() {
    boolean wasReused = reused;
    release(false);
    if (sends >= MAX_SENDS) {
      return false;
    }
    if (tryNext()) {
      return true;
    }
    // An instance that has closed a kept connection may well take a new one.
    tried.clear();
    return wasReused && tryNext();
  }

  /** Lets go of the instance for good. */
  void end(boolean keepConnection) {
    ended = true;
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
    Instance next = tried.size() < MAX_INSTANCES ? upstream.pick(tried) : null;
    if (next == null) {
      return false;
    }
    tried.add(next);
    instance = next;
    next.requestBegan();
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
    if (!ended && !tryNext()) {
      String kind = request.isGrpc() ? "HTTP/2 connections without TLS" : "connections";
      String reason = service() + " has no instance that takes " + kind;
      // A 503 promises that no instance has seen the request.
      exchange.fail(sends == 0 ? ProxyError.unavailable(reason) : ProxyError.badGateway(reason));
    }
  }

  private void send(InstanceHandler over) {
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
