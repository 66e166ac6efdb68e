package io.weft.web.routes;

import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.weft.rm.service.ClusterService;
import io.weft.web.http.Exchange;

/** Shows and removes ResourceManagers, fails over and backs up. */
public final class ClusterRoutes {
  private final ClusterService cluster;

  public ClusterRoutes(ClusterService cluster) {
    this.cluster = cluster;
  }

  public Future<?> show(Exchange exchange) {
    return cluster.report().compose(exchange::json);
  }

  public Future<?> failOver(Exchange exchange) {
    return cluster
        .failOver(
            exchange.caller(),
            exchange.request().getParam("to"),
            exchange.number("epoch", 0, Long.MAX_VALUE, Long.MAX_VALUE))
        .compose(exchange::json);
  }

  public Future<?> remove(Exchange exchange) {
    return cluster
        .remove(exchange.caller(), exchange.path("id"), exchange.flag("force"))
        .compose(exchange::json);
  }

  public Future<?> backUp(Exchange exchange) {
    exchange.request().resume();
    return cluster.backUp(
        exchange.caller(),
        file ->
            exchange
                .response()
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/zip")
                .sendFile(file.toString()));
  }
}
