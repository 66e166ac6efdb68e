package io.weft.web;

import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.NetSocket;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ControlBus;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Headers;
import io.weft.rm.service.MemberStatus;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.web.auth.Auditor;
import io.weft.web.http.Exchange;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Forwards requests from a standby to the active ResourceManager. On the active one, it lets them
 * through to their routes. During a takeover, a request waits here.
 */
final class Forwarder {
  private static final long POLL_MILLIS = 20;
  private static final int MAX_TAKEOVER_TIMEOUTS = 3;
  private static final int CONNECT_TIMEOUT_MILLIS = 1000;

  /** More than the quotas admit, so that no user waits for a connection that another holds. */
  private static final int MAX_CONNECTIONS = 16_384;

  /** The memory of the second connection, and of the bytes in transit between the two. */
  private static final int RELAY_BYTES = 128 << 10;

  private static final int KEEP_ALIVE_SECONDS = 5;
  private static final int SWITCHING_PROTOCOLS = 101;
  private static final List<String> HOP_BY_HOP_HEADERS =
      List.of("Connection", "Host", "Keep-Alive", "Origin", "Transfer-Encoding", "Upgrade");

  /** The requests being forwarded, each with the name of the ResourceManager that it goes to. */
  private final Map<Promise<Void>, String> inFlight = new HashMap<>();

  private final Vertx vertx;
  private final ResourceManagerSettings settings;
  private final MemberStatus member;
  private final HttpClient http;
  private final ClusterKey key;
  private boolean watching;

  Forwarder(ControlBus bus, ResourceManagerSettings settings, MemberStatus member) {
    this.vertx = bus.vertx();
    this.settings = settings;
    this.member = member;
    this.key = bus.key();
    this.http =
        vertx.createHttpClient(
            bus.tls()
                .secure(new HttpClientOptions())
                .setConnectTimeout(CONNECT_TIMEOUT_MILLIS)
                .setKeepAliveTimeout(KEEP_ALIVE_SECONDS),
            new PoolOptions().setHttp1MaxSize(MAX_CONNECTIONS));
  }

  Future<?> route(Exchange exchange) {
    if (!member.isActive()) {
      exchange.hold(RELAY_BYTES);
    }
    return route(
        exchange, System.nanoTime() + MAX_TAKEOVER_TIMEOUTS * settings.takeoverTimeout().toNanos());
  }

  private Future<Void> route(Exchange exchange, long deadlineNanos) {

    if (member.isActive()) {
      return exchange.proceed();
    }
    MemberStatus.Address active = member.active().orElse(null);
    if (!member.hasQuorum()
        || System.nanoTime() - deadlineNanos > 0
        || exchange.response().closed()) {
      exchange.response().putHeader(Headers.TRY_ANOTHER, "true");
      return Future.failedFuture(member.activeIsUnreachable());
    }
    Supplier<Future<Void>> later =
        () -> vertx.timer(POLL_MILLIS).compose(due -> route(exchange, deadlineNanos));
    if (active == null
        || active.id().equals(settings.id())
        || exchange.request().headers().contains(Headers.FORWARDED)) {
      return later.get();
    }
    RequestOptions options =
        new RequestOptions()
            .setMethod(exchange.request().method())
            .setAbsoluteURI(active.url())
            .setURI(exchange.request().uri())
            .setConnectTimeout(CONNECT_TIMEOUT_MILLIS)
            .setHeaders(
                endToEnd(exchange.request().headers())
                    .set(Headers.FORWARDED, settings.id())
                    .set(Headers.CLIENT, Auditor.signedClientAddress(exchange, key)));
    return http.request(options)
        .compose(
            request ->
                exchange.request().canUpgradeToWebSocket()
                    ? upgrade(exchange, request, active.id())
                    : forward(exchange, request, active.id()),
            nothingWasSent -> later.get());
  }

  /** Forwards a WebSocket's handshake, and then its bytes. The pings of both ends pass through. */
  private Future<Void> upgrade(Exchange exchange, HttpClientRequest onward, String to) {
    Promise<Void> answered = Promise.promise();
    inFlight.put(answered, to);
    watchInFlight();
    exchange.whenOver(() -> onward.connection().close());
    onward
        .putHeader(HttpHeaders.CONNECTION, HttpHeaders.UPGRADE)
        .putHeader(HttpHeaders.UPGRADE, HttpHeaders.WEBSOCKET)
        .connect()
        .compose(
            reply ->
                reply.statusCode() == SWITCHING_PROTOCOLS
                    ? tunnel(reply, exchange)
                    : relay(reply, exchange).onSuccess(relayed -> exchange.discardBody()))
        .onComplete(relayed -> answered.tryComplete(), answered::tryFail);
    return answered
        .future()
        .andThen(result -> inFlight.remove(answered))
        .recover(cause -> Future.failedFuture(cutShort(exchange, to)));
  }

  private static Future<Void> tunnel(HttpClientResponse reply, Exchange exchange) {
    NetSocket active = reply.netSocket().pause();
    exchange.markRelayed();
    exchange.markUpgraded();
    exchange.response().headers().setAll(reply.headers());
    return exchange
        .request()
        .resume()
        .toNetSocket()
        .onSuccess(client -> client.pipeTo(active))
        .onSuccess(active::pipeTo)
        .mapEmpty();
  }

  private Future<Void> forward(Exchange exchange, HttpClientRequest onward, String to) {
    HttpServerRequest request = exchange.request();
    Promise<Void> done = Promise.promise();
    inFlight.put(done, to);
    watchInFlight();
    exchange.whenAbandoned(() -> done.tryFail("the client has left"));
    onward
        .response()
        .compose(reply -> relay(reply, exchange))
        .onComplete(relayed -> done.tryComplete(), done::tryFail);
    onward
        .setChunked(request.headers().contains(HttpHeaders.TRANSFER_ENCODING))
        .exceptionHandler(done::tryFail);
    if (request.headers().contains(HttpHeaders.EXPECT)) {
      onward.continueHandler(agreed -> exchange.response().writeContinue()).writeHead();
    }
    Future<Void> sent = request.pipe().endOnFailure(false).to(onward);
    return done.future()
        .transform(
            result -> {
              inFlight.remove(done);
              if (result.failed() || !sent.succeeded()) {
                onward.connection().close();
              }
              if (result.failed()) {
                return Future.failedFuture(cutShort(exchange, to));
              }
              exchange.discardBody();
              return Future.succeededFuture();
            });
  }

  private static Refusal cutShort(Exchange exchange, String to) {
    String problem = "the active ResourceManager " + to + " stopped answering";
    return exchange.isUnrepeatable()
        ? Refusal.failed(problem + "; the message may have been delivered")
        : Refusal.unavailable(
            problem + ", and the request may or may not have taken effect; repeat it");
  }

  private static Future<Void> relay(HttpClientResponse reply, Exchange exchange) {
    exchange.markRelayed();
    HttpServerResponse response = exchange.response().setStatusCode(reply.statusCode());
    endToEnd(reply.headers()).forEach((name, value) -> response.putHeader(name, value));
    response.setChunked(!reply.headers().contains(HttpHeaders.CONTENT_LENGTH));
    return reply.pipe().endOnFailure(false).to(response);
  }

  private void watchInFlight() {
    if (!watching && !inFlight.isEmpty()) {
      watching = true;
      vertx.setTimer(
          POLL_MILLIS,
          due -> {
            watching = false;
            failUnreachable();
            watchInFlight();
          });
    }
  }

  /**
   * Fails the requests to unreachable members, because a frozen process keeps its connections open.
   */
  private void failUnreachable() {

    inFlight.entrySet().stream()
        .filter(each -> !member.isReachable(each.getValue()))
        .map(Map.Entry::getKey)
        .toList()
        .forEach(done -> done.tryFail("it is silent"));
  }

  private static MultiMap endToEnd(MultiMap headers) {
    MultiMap kept = HttpHeaders.headers().addAll(headers);
    HOP_BY_HOP_HEADERS.forEach(kept::remove);
    return kept;
  }
}
