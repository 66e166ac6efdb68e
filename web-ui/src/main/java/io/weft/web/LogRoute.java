package io.weft.web;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.LogStream;
import io.weft.protocol.document.IoErrors;
import io.weft.rm.ResourceManagerVerticle;

/**
 * Streams a range of a container's log from its node, so that clients need to reach only this API.
 */
final class LogRoute {
  private static final int CONNECTIONS_PER_NODE = 16;
  private static final int MAX_WAITING = 1000;
  private static final long TIMEOUT_MILLIS = 5000;

  private final HttpClient nodes;
  private final ResourceManagerVerticle manager;
  private final ClusterKey key;

  LogRoute(Vertx vertx, ResourceManagerVerticle manager, ClusterKey key) {
    this.nodes =
        vertx.createHttpClient(
            new PoolOptions()
                .setHttp1MaxSize(CONNECTIONS_PER_NODE)
                .setMaxWaitQueueSize(MAX_WAITING));
    this.manager = manager;
    this.key = key;
  }

  Future<?> read(Exchange exchange) {
    Caller caller = exchange.caller();
    String app = exchange.path("app");
    ContainerId container = AppRoutes.containerId(exchange.path("container"));
    LogStream stream =
        LogStream.parse(exchange.path("stream"))
            .orElseThrow(() -> Refusal.invalid("a log is 'stdout' or 'stderr'"));
    long offset = exchange.number("offset", 0, Long.MAX_VALUE, 0);
    long limit = exchange.number("limit", 1, Long.MAX_VALUE, Long.MAX_VALUE);
    exchange.request().resume();
    return manager
        .read(reports -> reports.logLocation(caller, app, container))
        .compose(
            location ->
                relay(
                    exchange,
                    container,
                    location + "/" + stream + "?offset=" + offset + "&limit=" + limit));
  }

  private Future<Void> relay(Exchange exchange, ContainerId container, String url) {
    RequestOptions options =
        new RequestOptions()
            .setAbsoluteURI(url)
            .setConnectTimeout(TIMEOUT_MILLIS)
            .setIdleTimeout(TIMEOUT_MILLIS)
            .putHeader(
                HttpHeaders.AUTHORIZATION,
                key.signText(ClusterKey.Purpose.LOG_ACCESS, container.toString()));
    return nodes
        .request(options)
        .compose(
            request -> request.send().compose(log -> pipe(log, exchange.response(), container)))
        .recover(
            cause ->
                Future.failedFuture(
                    cause instanceof Refusal
                        ? cause
                        : Refusal.unavailable(
                            "the node with the logs of "
                                + container
                                + " does not answer: "
                                + IoErrors.describe(cause))));
  }

  private static Future<Void> pipe(
      HttpClientResponse log, HttpServerResponse response, ContainerId container) {
    if (log.statusCode() == 404) {
      throw Refusal.notFound(
          "the logs of "
              + container
              + " are no longer on its node, which keeps them for 'keepLogs'");
    }
    if (log.statusCode() != 200) {
      throw Refusal.unavailable(
          "the node with the logs of " + container + " answered with HTTP " + log.statusCode());
    }

    response.putHeader(HttpHeaders.CONTENT_TYPE, "application/octet-stream");
    response.putHeader(HttpHeaders.CONTENT_LENGTH, log.getHeader(HttpHeaders.CONTENT_LENGTH));
    response.closeHandler(gone -> log.request().reset());
    return log.pipe().endOnFailure(false).to(response);
  }
}
