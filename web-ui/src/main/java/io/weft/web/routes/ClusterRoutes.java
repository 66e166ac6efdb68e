package io.weft.web.routes;

import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.weft.rm.Group;
import io.weft.web.http.Exchange;

/** Shows the ResourceManagers, fails over and backs up. */
public final class ClusterRoutes {
  private final Group group;

  public ClusterRoutes(Group group) {
    this.group = group;
  }

  public Future<?> show(Exchange exchange) {
    return group.report().compose(exchange::json);
  }

  public Future<?> failOver(Exchange exchange) {
    exchange.requireAdministrator("fail over");
    return group
        .failOver(
            exchange.request().getParam("to"),
            exchange.number("epoch", 0, Long.MAX_VALUE, Long.MAX_VALUE))
        .compose(exchange::json);
  }

  public Future<?> backUp(Exchange exchange) {
    exchange.requireAdministrator("take a backup");
    exchange.request().resume();
    return group.backUp(
        file ->
            exchange
                .response()
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/zip")
                .sendFile(file.toString()));
  }
}
