package io.weft.web.http;

import io.netty.channel.Channel;
import io.vertx.core.Context;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.RoutingContext;
import io.weft.protocol.transport.Channels;

/**
 * Knows when an {@link Exchange} is over. That is when its reply has ended or its client has gone.
 * After an upgrade to a WebSocket, it is when the connection has closed, which Vert.x's reply no
 * longer tells.
 */
final class ExchangeEnd {

  private static final String KEY = "weft.end";

  private final RoutingContext routing;
  private final Promise<Void> over = Promise.promise();
  private boolean upgraded;

  private ExchangeEnd(RoutingContext routing) {
    this.routing = routing;
    if (!isOver()) {
      routing.addEndHandler(ended -> over.tryComplete());
    }
  }

  static ExchangeEnd of(RoutingContext routing) {
    return (ExchangeEnd) routing.data().computeIfAbsent(KEY, absent -> new ExchangeEnd(routing));
  }

  boolean isOver() {
    return upgraded
        ? over.future().isComplete()
        : routing.response().closed() || routing.response().ended();
  }

  void whenOver(Runnable action) {
    if (isOver()) {
      action.run();
    } else {
      over.future().onComplete(done -> action.run());
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It is the future that is listened to.
  void awaitClose() {
    upgraded = true;
    Context context = routing.vertx().getOrCreateContext();
    channelOf(routing.request().connection())
        .closeFuture()
        .addListener(closed -> context.runOnContext(now -> over.tryComplete()));
  }

  /** Closes without waiting for the client to read. */
  void abort() {
    HttpConnection connection = routing.request().connection();
    if (upgraded) {
      Channels.abort(channelOf(connection));
    } else {
      abort(connection);
    }
  }

  /** Closes a connection without waiting for the client to read what is queued. */
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing more could be done if it failed.
  static void abort(HttpConnection connection) {
    ((ConnectionBase) connection).channelHandlerContext().close();
  }

  static Channel channelOf(HttpConnection connection) {
    return ((ConnectionBase) connection).channel();
  }
}
