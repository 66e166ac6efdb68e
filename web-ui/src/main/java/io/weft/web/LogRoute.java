package io.weft.web;

import io.vertx.core.Future;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerResponse;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.LogStream;
import io.weft.rm.ResourceManagerVerticle;

/** Streams a range of a container's log from its node. */
final class LogRoute {
  private final ResourceManagerVerticle manager;
  private final NodeClient nodes;

  LogRoute(ResourceManagerVerticle manager, NodeClient nodes) {
    this.manager = manager;
    this.nodes = nodes;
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
    String path = "/" + stream + "?offset=" + offset + "&limit=" + limit;
    return manager
        .read(reports -> reports.locate(caller, app, container))
        .compose(
            location ->
                nodes
                    .open(HttpMethod.GET, location, path)
                    .compose(
                        request ->
                            request
                                .send()
                                .compose(log -> pipe(log, exchange.response(), container)))
                    .recover(
                        cause ->
                            Future.failedFuture(
                                NodeClient.explain(Refusal.Kind.UNAVAILABLE, location, cause))));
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
    return NodeClient.relay(log, response);
  }
}
