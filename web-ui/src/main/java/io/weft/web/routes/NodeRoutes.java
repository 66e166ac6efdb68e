package io.weft.web.routes;

import io.vertx.core.Future;
import io.weft.rm.service.ClusterView;
import io.weft.rm.service.ResourceManagerService;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;
import java.time.Duration;

/** Lists, drains, resumes and forgets nodes. */
public final class NodeRoutes {
  private static final Duration DEFAULT_DEADLINE = Duration.ofMinutes(5);

  private final ResourceManagerService service;
  private final ListingQueue listings;

  public NodeRoutes(ResourceManagerService service, ListingQueue listings) {
    this.service = service;
    this.listings = listings;
  }

  public Future<?> list(Exchange exchange) {
    return listings.json(exchange, ClusterView::nodes);
  }

  public Future<?> drain(Exchange exchange) {
    Duration deadline = exchange.duration("deadline", DEFAULT_DEADLINE);
    return service
        .cluster()
        .drain(exchange.caller(), exchange.path("node"), deadline)
        .compose(exchange::json);
  }

  public Future<?> resume(Exchange exchange) {
    return service
        .cluster()
        .drain(exchange.caller(), exchange.path("node"), null)
        .compose(exchange::json);
  }

  public Future<?> forget(Exchange exchange) {
    return service
        .cluster()
        .forgetNode(exchange.caller(), exchange.path("node"))
        .compose(exchange::json);
  }
}
