package io.weft.web.http;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpConnection;
import io.weft.api.Sizes;
import io.weft.cluster.http.HttpGuard;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Bounds the memory that clients can make the API hold: in idle connections, in requests under way
 * and in streams. Each has a part of the heap. Use it on the API's context.
 */
public final class RequestLimits {
  /** A request's connection and headers. */
  static final int REQUEST_BYTES = 16 << 10;

  /** One line of a stream that has not left yet. */
  public static final int STREAM_BYTES = 64 << 10;

  /** The least that a call to a node counts against its user: a connection and its buffers. */
  public static final int NODE_CALL_BYTES = 256 << 10;

  /** The frames that wait in a session's two connections, when one of them is congested. */
  public static final int SESSION_BYTES = 1 << 20;

  /** How much of a body the server buffers while no route reads it. */
  private static final int UNREAD_BODY_BYTES = 256 << 10;

  /** An idle connection, with TLS and half a request's head. */
  private static final int CONNECTION_BYTES = 32 << 10;

  /** The largest request must fit a small heap's quota. */
  private static final long MIN_QUOTA_BYTES = 64 * Sizes.MIB;

  /** The pools of connections to nodes and to the active ResourceManager have room for this. */
  private static final long MAX_QUOTA_BYTES = Sizes.GIB;

  /** The connections with no request under way, the longest idle first. */
  private final Set<HttpConnection> idle = new LinkedHashSet<>();

  private final long maxIdle;
  private final MemoryQuota requests;
  private final MemoryQuota streams;
  private final MemoryQuota tokenless;
  private final FairQueue parsing;

  public RequestLimits(Vertx vertx, long heapBytes) {
    long quota = Math.max(MIN_QUOTA_BYTES, Math.min(MAX_QUOTA_BYTES, heapBytes / 4));
    this.maxIdle = quota / 2 / CONNECTION_BYTES;
    this.requests = new MemoryQuota("requests under way", quota, Duration.ofSeconds(1));
    this.streams = new MemoryQuota("open streams", quota, Duration.ofSeconds(5));
    this.tokenless = new MemoryQuota("requests without a token", quota, Duration.ofSeconds(1));
    this.parsing = new FairQueue(vertx);
  }

  /**
   * An idle connection has no user to charge, so the oldest is closed when there are too many.
   * Those that have shown no token are the {@link HttpGuard}'s, and push out none of these.
   */
  private void markIdle(HttpConnection connection) {
    connection.closeHandler(closed -> idle.remove(connection));
    idle.add(connection);
    if (idle.size() > maxIdle) {
      HttpConnection oldest = idle.iterator().next();
      idle.remove(oldest);
      ExchangeEnd.abort(oldest);
    }
  }

  /**
   * Begins a request. If the client has not read its earlier replies, the request waits here, and
   * its connection counts as idle.
   */
  public Future<?> begin(Exchange exchange) {
    exchange.request().pause();
    if (exchange.response().writeQueueFull()) {
      exchange.response().drainHandler(drained -> begin(exchange));
      return Future.succeededFuture();
    }
    exchange.response().drainHandler(null);
    HttpConnection connection = exchange.request().connection();
    idle.remove(connection);
    boolean proved = HttpGuard.isProved(connection);
    exchange.whenOver(
        () -> {
          if (proved && exchange.isConnected()) {
            markIdle(connection);
          }
        });
    exchange.chargeTo(proved ? requests : tokenless);
    exchange.parseIn(parsing);
    return exchange.proceed();
  }

  /** Charges a request to its user, once the user is known. */
  public Future<?> admit(Exchange exchange) {
    exchange.hold(REQUEST_BYTES + exchange.bodyBytes(UNREAD_BODY_BYTES));
    return exchange.proceed();
  }

  /** Streams have a quota of their own, so that a user who has filled it can still kill an app. */
  public Future<?> admitStream(Exchange exchange, long bytes) {
    exchange.chargeTo(streams);
    exchange.hold(bytes);
    return exchange.proceed();
  }
}
